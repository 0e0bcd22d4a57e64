// CUB's reductions, scans and sort: across a warp, a block, or the whole device.
#pragma once

#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>
