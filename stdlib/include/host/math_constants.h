// `CUDART_PI_F` and its kin, from the file that device code reads too.
#ifndef __MATH_CONSTANTS_H__
#define __MATH_CONSTANTS_H__
#include <math.h>

#include "../common/math_constants.h"
#endif
