// OpenCL twin of merge_sort.cu.
__kernel void merge_runs(__global const int *in, __global int *out, int n, int run) {
    int i = get_global_id(0);
    if (i >= n) return;
    int start = i / (2 * run) * (2 * run), is_right = i - start >= run;
    int other = is_right ? start : start + run, key = in[i];
    int low = 0, high = run;
    while (low < high) {
        int middle = (low + high) / 2, found = in[other + middle];
        if (found < key || (is_right && found == key)) low = middle + 1;
        else high = middle;
    }
    out[i - is_right * run + low] = key;
}
