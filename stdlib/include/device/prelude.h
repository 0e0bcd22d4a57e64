// What device code may use without including anything. It is read before every program.
//
// Built-ins are ordinary overloads, written in the kernel language. The only magic is `__intrinsic__("...")`,
// which makes a call one IR instruction with the arguments as its operands. Names that begin with `__mc_`
// are the library's own, and a macro that only saves typing is undefined again after its last use.

#define MNEMONIC(text) #text

#include "predefined.h"
#include "../common/version.h"
#include "libc.h"
#include "../common/vector_types.h"
#include "integer.h"
#include "packed.h"
#include "math/basic.h"
#include "math/all.h"
#include "convert.h"
#include "memory.h"
#include "atomic.h"
#include "warp.h"
#include "runtime.h"
#include "texture.h"
#include "std.h"

#undef MNEMONIC
