// The types and macros that come before every program. The rest of what device code may use without including
// anything is in the parts that `parts.txt` lists, which are read when a program mentions them.
//
// Built-ins are ordinary overloads, written in the kernel language. The only magic is `__intrinsic__("...")`,
// which makes a call one IR instruction with the arguments as its operands. Names that begin with `__mc_`
// are the library's own.

#include "predefined.h"
#include "../common/version.h"
#include "libc.h"
#include "../common/vector_types.h"
#include "../common/runtime_types.h"

namespace std {}
