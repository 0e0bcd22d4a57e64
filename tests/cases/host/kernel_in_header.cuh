#pragma once
static __global__ void from_header(int *out) { *out = 9; }
inline void launch_from_header(int *out) { from_header<<<1, 1>>>(out); }
