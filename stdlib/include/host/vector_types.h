// `float4`, `dim3` and their kin, from the file that device code reads too.
#ifndef __VECTOR_TYPES_H__
#define __VECTOR_TYPES_H__
#include "host_defines.h"

#include "../common/vector_types.h"
#endif
