// A stray bracket spoils only its own statement.
__global__ void k(int *p) {
    p[1] = 2); // error[unbalanced-bracket]: closes nothing
    p[0] = (1 + (2 * 3); // error[unbalanced-bracket]: add the missing `)`
    p[2 = 0; // error[unbalanced-bracket]: add the missing `]`
    p[3] = zero; // error[unknown-name]: `zero`
}
