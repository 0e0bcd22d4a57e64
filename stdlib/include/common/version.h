// The CUDA toolkit that we stand in for. Host and device code must take the same side of every `#if`.
#pragma once

#define CUDA_VERSION 12040
#define CUDART_VERSION 12040
#define __CUDART_API_VERSION 12040

#ifdef __CUDACC__
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 4
#define __CUDACC_VER_BUILD__ 0
#endif
