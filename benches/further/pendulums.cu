// Damped pendulums in double precision, a thread to each: a sine and an exponential in every step.
#include "bench.h"

__global__ void pendulums(const double *angles, double *out, int n, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double angle = angles[i], speed = 0.0, dt = 0.01;
    for (int step = 0; step < steps; step++) {
        speed -= dt * (sin(angle) + 0.1 * speed * exp(-angle * angle));
        angle += dt * speed;
    }
    out[i] = angle;
}

int main() {
    const int n = 1 << 15, steps = 100;
    std::vector<double> angles;
    for (float u : uniform(n)) angles.push_back(6.0 * u - 3.0);
    double *d_angles = upload(angles), *d_out = upload(angles);
    float ms = best_ms([&] { pendulums<<<n / 256, 256>>>(d_angles, d_out, n, steps); });

    std::vector<double> out = download(d_out, n);
    for (int i = 0; i < n; i += 5) {
        double angle = angles[i], speed = 0;
        for (int step = 0; step < steps; step++) {
            speed -= 0.01 * (sin(angle) + 0.1 * speed * exp(-angle * angle));
            angle += 0.01 * speed;
        }
        expect_near(out[i], angle, 1e-11, i);
    }
    printf("best_ms %.4f\n", ms);
}
