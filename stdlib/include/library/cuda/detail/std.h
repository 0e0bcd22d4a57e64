// `cuda::std` has the names of `std`: the standard library's on the host, and the device library's in kernels.
#pragma once

#include <cstddef>

namespace cuda {
namespace std {
using namespace ::std;
}
}
