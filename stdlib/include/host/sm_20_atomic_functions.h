// Whatever host code needs from this header is part of the runtime's.
#ifndef __SM_20_ATOMIC_FUNCTIONS_H__
#define __SM_20_ATOMIC_FUNCTIONS_H__
#include "cuda_runtime.h"
#endif
