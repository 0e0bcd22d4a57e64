// The same bits divide and shift differently as `int` and as `unsigned`.
// launch: signs<<<1, 1>>>(zeros(5))
__global__ void signs(int *out) {
    int debt = -7, two = 2;
    unsigned same = debt;
    out[0] = debt / two;
    out[1] = debt % two;
    out[2] = debt >> 1;
    out[3] = same >> 1;
    out[4] = same / 10;
}
