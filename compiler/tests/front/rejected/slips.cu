// Slips of the fingers, each with the fix in its message.
#define ROWS 8;
#define COLUMNS = 8
__devic__ float square(float x) { return x * x; } // error[unknown-name]: did you mean `__device__`?

_global_ void k(float *p) { // error[unknown-name]: did you mean `__global__`?
    __shared float tile[8]; // error[unknown-name]: did you mean `__shared__`?
    shared float2 pairs[8]; // error[unknown-name]: did you mean `__shared__`?
    int shared = threadIdx; // error[type-mismatch]: `threadIdx.x`
    p[ROWS] = square(tile[shared]); // error[syntax]: `#define` ends with `;`
    if (shared < ROWS) p[0] = 0; // error[syntax]: `#define` ends with `;`
    if (shared < COLUMNS) p[0] = 0; // error[syntax]: `#define` has an `=`
}
