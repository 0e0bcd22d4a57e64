// Whatever host code needs from this header is part of the runtime's.
#ifndef __CUDA_PROFILER_API_H__
#define __CUDA_PROFILER_API_H__
#include "cuda_runtime.h"
#endif
