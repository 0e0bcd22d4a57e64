// Defines one 16-bit float type with all its functions. It is read once for each format, with these macros:
//
// | Macro | For half | Is |
// | --- | --- | --- |
// | `MC_ONE`, `MC_TWO` | `__half`, `__half2` | the number, and a pair of them |
// | `MC_ONE_RAW`, `MC_TWO_RAW` | `__half_raw`, `__half2_raw` | their bits |
// | `MC_FORMAT` | `binary16` | a struct of `formats.h` |
// | `MC_NAME(before, after)` | `before##half##after` | how functions spell the type |

#include "types.h"
#include "conversions.h"
#include "arithmetic.h"
#ifdef __CUDACC__
#include "device.h"
#endif

#undef MC_ONE
#undef MC_TWO
#undef MC_ONE_RAW
#undef MC_TWO_RAW
#undef MC_FORMAT
#undef MC_NAME
