//! Whole programs: the host compiler and the CUDA runtime API.
