// Address, filter and read modes, and surfaces.
#include "expect.h"

__global__ void paint(cudaSurfaceObject_t image) {
    surf2Dwrite(make_uchar2(51 * threadIdx.x, 255 * threadIdx.y), image, 2 * threadIdx.x, threadIdx.y, cudaBoundaryModeZero);
}
__global__ void sample(cudaTextureObject_t smooth, cudaTextureObject_t raw, float *out) {
    float2 between = tex2D<float2>(smooth, 1.0f, 0.75f);
    out[0] = between.x, out[1] = between.y, out[2] = tex2D<float2>(smooth, -3, 0).x;
    out[3] = tex2D<uchar2>(raw, 1.3f, 0).x, out[4] = tex2D<uchar2>(raw, 0, -0.25f).y;
}

int main() {
    cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar2>();
    cudaResourceDesc image = {cudaResourceTypeArray};
    cudaMallocArray(&image.res.array.array, &format, 4, 2, cudaArraySurfaceLoadStore);
    cudaTextureObject_t canvas, smooth, raw;
    cudaTextureDesc filtered = {{cudaAddressModeBorder, cudaAddressModeClamp}, cudaFilterModeLinear};
    EXPECT(cudaCreateTextureObject(&smooth, &image, &filtered, 0) == cudaErrorInvalidFilterSetting);
    filtered.readMode = cudaReadModeNormalizedFloat, filtered.borderColor[0] = 7;
    cudaTextureDesc repeating = {{cudaAddressModeMirror, cudaAddressModeWrap}};
    repeating.normalizedCoords = 1;
    cudaCreateSurfaceObject(&canvas, &image);
    cudaCreateTextureObject(&smooth, &image, &filtered, 0), cudaCreateTextureObject(&raw, &image, &repeating, 0);

    float *out;
    cudaMallocManaged(&out, 5 * sizeof(float));
    paint<<<1, dim3(5, 2)>>>(canvas);
    sample<<<1, 1>>>(smooth, raw, out);
    EXPECT(cudaDeviceSynchronize() == cudaSuccess);
    EXPECT(fabsf(out[0] - 0.1f) < 1e-6f && out[1] == 0.25f && out[2] == 7 && out[3] == 102 && out[4] == 255);
    return verdict();
}
