__global__ void k(int *p) {
    p[0] = (1 + (2 * 3); // error[unbalanced-bracket]: add the missing `)`
    p[1] = 0;
}
