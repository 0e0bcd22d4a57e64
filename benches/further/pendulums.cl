// OpenCL twin of pendulums.cu.
__kernel void pendulums(__global const double *angles, __global double *out, int n, int steps) {
    long i = get_global_id(0);
    if (i >= n) return;
    double angle = angles[i], speed = 0.0, dt = 0.01;
    for (int step = 0; step < steps; step++) {
        speed -= dt * (sin(angle) + 0.1 * speed * exp(-angle * angle));
        angle += dt * speed;
    }
    out[i] = angle;
}
