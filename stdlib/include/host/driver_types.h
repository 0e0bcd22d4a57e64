// The CUDA runtime's types and constants.
#ifndef __DRIVER_TYPES_H__
#define __DRIVER_TYPES_H__

#include <stddef.h>

#include "vector_types.h"

#include "../common/runtime_types.h"
#include "runtime/device_properties.h"
#include "runtime/settings.h"
#include "runtime/memory_types.h"
#include "runtime/launch_types.h"
#include "runtime/graph_types.h"

#endif
