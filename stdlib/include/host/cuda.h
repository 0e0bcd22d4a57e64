// The driver API's header. Many programs include it out of habit; minicuda has none of its functions.
#ifndef __MINICUDA_CUDA_H__
#define __MINICUDA_CUDA_H__

// NVIDIA's guard, __cuda_cuda_h__, stays undefined: helper headers take it as leave to use the driver API.
#include <stdint.h>
#include <stdlib.h>

#include "../common/version.h"

// Programs compare the runtime's results with this too.
enum { CUDA_SUCCESS = 0 };

#endif
