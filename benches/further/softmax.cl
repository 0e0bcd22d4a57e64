// OpenCL twin of softmax.cu.
#define BLOCK 128

__kernel void softmax(__global const float *in, __global float *out, int cols) {
    __local float partial[BLOCK];
    long tid = get_local_id(0);
    __global const float *row = in + get_group_id(0) * cols;
    __global float *result = out + get_group_id(0) * cols;
    float largest = -INFINITY;
    for (long i = tid; i < cols; i += BLOCK) largest = fmax(largest, row[i]);
    partial[tid] = largest;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = BLOCK / 2; s > 0; s /= 2) {
        if (tid < s) partial[tid] = fmax(partial[tid], partial[tid + s]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    largest = partial[0];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (long i = tid; i < cols; i += BLOCK) sum += result[i] = exp(row[i] - largest);
    partial[tid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = BLOCK / 2; s > 0; s /= 2) {
        if (tid < s) partial[tid] += partial[tid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (long i = tid; i < cols; i += BLOCK) result[i] /= partial[0];
}
