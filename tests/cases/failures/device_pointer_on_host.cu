#include <stdio.h>

int main() {
    int *values;
    cudaMalloc(&values, sizeof(int));
    printf("before\n");           // OUTPUT: before
    printf("%d\n", values[0]);    // FAILS: device-pointer
}
