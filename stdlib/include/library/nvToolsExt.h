// NVTX marks ranges of time for NVIDIA's profilers. With none attached its calls do nothing, on hardware as here.
#pragma once
#ifndef __MINICUDA_DEVICE__
#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))
#define NVTX_NO_PUSH_POP_TRACKING (-2)

enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII };

struct CUstream_st;
struct CUevent_st;
typedef uint64_t nvtxRangeId_t;
typedef struct nvtxEventAttributes_v2 {
    uint16_t version, size;
    uint32_t category;
    int32_t colorType;
    uint32_t color;
    int32_t payloadType, reserved0;
    union { uint64_t ullValue; int64_t llValue; double dValue; } payload;
    int32_t messageType;
    union { const char *ascii; } message;
} nvtxEventAttributes_t;

static inline void nvtxMarkA(const char *text) {}
static inline void nvtxMarkEx(const nvtxEventAttributes_t *event) {}
static inline int nvtxRangePushA(const char *text) { return NVTX_NO_PUSH_POP_TRACKING; }
static inline int nvtxRangePushEx(const nvtxEventAttributes_t *event) { return NVTX_NO_PUSH_POP_TRACKING; }
static inline int nvtxRangePop(void) { return NVTX_NO_PUSH_POP_TRACKING; }
static inline nvtxRangeId_t nvtxRangeStartA(const char *text) { return 0; }
static inline nvtxRangeId_t nvtxRangeStartEx(const nvtxEventAttributes_t *event) { return 0; }
static inline void nvtxRangeEnd(nvtxRangeId_t range) {}
static inline void nvtxNameOsThreadA(uint32_t thread, const char *name) {}
static inline void nvtxNameCategoryA(uint32_t category, const char *name) {}
static inline void nvtxNameCudaDeviceA(int device, const char *name) {}
static inline void nvtxNameCudaStreamA(struct CUstream_st *stream, const char *name) {}
static inline void nvtxNameCudaEventA(struct CUevent_st *event, const char *name) {}

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxNameOsThread nvtxNameOsThreadA
#endif
