#include <cub/warp/warp_scan.cuh>
