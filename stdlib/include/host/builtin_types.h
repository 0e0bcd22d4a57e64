// Whatever host code needs from this header is part of the runtime's.
#ifndef __BUILTIN_TYPES_H__
#define __BUILTIN_TYPES_H__
#include "cuda_runtime.h"
#endif
