// The part of `std` that nvcc's own headers bring to every program. `system/` has the rest.

#include "std/names.h"
#include "std/limits.h"
#include "std/type_traits.h"
#include "std/utility.h"
#include "std/new.h"
