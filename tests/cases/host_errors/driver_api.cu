#include <cuda.h>

int main() {
    CUdevice device;  // ERROR: `CUdevice` is part of the driver API
}
