struct Particle {  // ERROR: `Particle` takes 8 bytes in device code
#ifndef __CUDA_ARCH__
    const char *name;
#endif
    float x, y;
};

__global__ void move(Particle *particles) { particles[threadIdx.x].x += 1; }

int main() {}
