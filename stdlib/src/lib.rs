//! The CUDA headers and the device library, embedded in the binary.
