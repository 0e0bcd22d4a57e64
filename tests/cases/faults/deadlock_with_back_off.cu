// One thread leaves with the lock. The others retry politely, for ever.
// launch: count<<<1, 4>>>(zeros(1), zeros(1))
__global__ void count(int *lock, int *total) {
    unsigned pause = 8;
    for (bool done = false; !done;) { // FAULT: deadlock
        if (atomicCAS(lock, 0, 1) == 0) {
            if (++*total == 2) return;
            __threadfence();
            atomicExch(lock, 0);
            done = true;
        } else if (pause < 256) {
            __nanosleep(pause *= 2);
        }
    }
}

// REPAIR: if (++*total == 2) return => ++*total
