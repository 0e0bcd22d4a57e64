// Indentation tells which of the three braces lacks its partner.
__global__ void k(int *p, int n) {
    for (int i = 0;
         i < n; i++) {
        if (p[i]) { // error[unbalanced-bracket]: add the missing `}`
            p[i] = 0;
    }
}
