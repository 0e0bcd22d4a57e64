// Each constant is made from the one before.
// launch: seconds<<<1, 32>>>(iota(32), zeros(32))
__global__ void seconds(const int *weeks, int *out) {
    int minute = 60;
    int hour = minute * minute;
    int day = hour * 24;
    int week = day * 7;
    int working = week - (day + day) - 5 * (day - 8 * hour);
    out[threadIdx.x] = weeks[threadIdx.x] * working + (hour - minute);
}
