// All of NVTX is in one header.
#include <nvToolsExt.h>
