// Thrust, all but its random numbers and complex numbers. Programs rely on one Thrust header bringing in others, so
// each public header includes this one.
//
// Every algorithm is written once, as loops over indices (execution.h). A policy runs such a loop either in order, on
// the host or inside a kernel, or as a kernel with a thread for each index. To read on, start with `transform.h`.
#pragma once

#include <thrust/detail/extrema.h>
#include <thrust/detail/placeholders.h>
#include <thrust/detail/select.h>
#include <thrust/detail/set_operations.h>
#include <thrust/detail/sort.h>

#ifndef __MINICUDA_DEVICE__
#include <thrust/detail/vectors.h>
#endif
