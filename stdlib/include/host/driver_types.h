// The CUDA runtime's types and constants.
#ifndef __DRIVER_TYPES_H__
#define __DRIVER_TYPES_H__

#include <stddef.h>

#include "vector_types.h"

// The runtime reads this list: each comment is what cudaGetErrorString returns.
typedef enum cudaError {
    cudaSuccess = 0, // no error
    cudaErrorInvalidValue = 1, // invalid argument
    cudaErrorMemoryAllocation = 2, // out of memory
    cudaErrorInitializationError = 3, // initialization error
    cudaErrorCudartUnloading = 4, // driver shutting down
    cudaErrorProfilerDisabled = 5, // profiler disabled while using external profiling tool
    cudaErrorProfilerNotInitialized = 6, // profiler not initialized
    cudaErrorProfilerAlreadyStarted = 7, // profiler already started
    cudaErrorProfilerAlreadyStopped = 8, // profiler already stopped
    cudaErrorInvalidConfiguration = 9, // invalid configuration argument
    cudaErrorInvalidPitchValue = 12, // invalid pitch argument
    cudaErrorInvalidSymbol = 13, // invalid device symbol
    cudaErrorInvalidHostPointer = 16, // invalid host pointer
    cudaErrorInvalidDevicePointer = 17, // invalid device pointer
    cudaErrorInvalidTexture = 18, // invalid texture reference
    cudaErrorInvalidTextureBinding = 19, // texture is not bound to a pointer
    cudaErrorInvalidChannelDescriptor = 20, // invalid channel descriptor
    cudaErrorInvalidMemcpyDirection = 21, // invalid copy direction for memcpy
    cudaErrorAddressOfConstant = 22, // invalid address of constant
    cudaErrorTextureFetchFailed = 23, // fetch from texture failed
    cudaErrorTextureNotBound = 24, // cannot fetch from a texture that is not bound
    cudaErrorSynchronizationError = 25, // incorrect use of __syncthreads()
    cudaErrorInvalidFilterSetting = 26, // linear filtering not supported for non-float type
    cudaErrorInvalidNormSetting = 27, // read as normalized float not supported for 32-bit non float type
    cudaErrorMixedDeviceExecution = 28, // device emulation mode and device execution mode cannot be mixed
    cudaErrorNotYetImplemented = 31, // feature not yet implemented
    cudaErrorMemoryValueTooLarge = 32, // memory size or pointer value too large to fit in 32 bit
    cudaErrorInsufficientDriver = 35, // CUDA driver version is insufficient for CUDA runtime version
    cudaErrorInvalidSurface = 37, // invalid surface reference
    cudaErrorDuplicateVariableName = 43, // duplicate global variable looked up by string name
    cudaErrorDuplicateTextureName = 44, // duplicate texture looked up by string name
    cudaErrorDuplicateSurfaceName = 45, // duplicate surface looked up by string name
    cudaErrorDevicesUnavailable = 46, // CUDA-capable device(s) is/are busy or unavailable
    cudaErrorIncompatibleDriverContext = 49, // incompatible driver context
    cudaErrorMissingConfiguration = 52, // __global__ function call is not configured
    cudaErrorPriorLaunchFailure = 53, // unspecified launch failure in prior launch
    cudaErrorLaunchMaxDepthExceeded = 65, // launch would exceed maximum depth of nested launches
    cudaErrorLaunchFileScopedTex = 66, // launch failed because kernel uses file-scoped texture references
    cudaErrorLaunchFileScopedSurf = 67, // launch failed because kernel uses file-scoped surface references
    cudaErrorSyncDepthExceeded = 68, // cudaDeviceSynchronize failed because caller's grid depth exceeds cudaLimitDevRuntimeSyncDepth
    cudaErrorLaunchPendingCountExceeded = 69, // launch failed because launch would exceed cudaLimitDevRuntimePendingLaunchCount
    cudaErrorInvalidDeviceFunction = 98, // invalid device function
    cudaErrorNoDevice = 100, // no CUDA-capable device is detected
    cudaErrorInvalidDevice = 101, // invalid device ordinal
    cudaErrorStartupFailure = 127, // startup failure in cuda runtime
    cudaErrorInvalidKernelImage = 200, // device kernel image is invalid
    cudaErrorMapBufferObjectFailed = 205, // mapping of buffer object failed
    cudaErrorUnmapBufferObjectFailed = 206, // unmapping of buffer object failed
    cudaErrorNoKernelImageForDevice = 209, // no kernel image is available for execution on the device
    cudaErrorECCUncorrectable = 214, // uncorrectable ECC error encountered
    cudaErrorUnsupportedLimit = 215, // limit is not supported on this architecture
    cudaErrorDeviceAlreadyInUse = 216, // exclusive-thread device already in use by a different thread
    cudaErrorPeerAccessUnsupported = 217, // peer access is not supported between these two devices
    cudaErrorInvalidPtx = 218, // a PTX JIT compilation failed
    cudaErrorInvalidGraphicsContext = 219, // invalid OpenGL or DirectX context
    cudaErrorNvlinkUncorrectable = 220, // uncorrectable NVLink error detected during the execution
    cudaErrorJitCompilerNotFound = 221, // PTX JIT compiler library not found
    cudaErrorSharedObjectSymbolNotFound = 302, // shared object symbol not found
    cudaErrorSharedObjectInitFailed = 303, // shared object initialization failed
    cudaErrorOperatingSystem = 304, // OS call failed or operation not supported on this OS
    cudaErrorInvalidResourceHandle = 400, // invalid resource handle
    cudaErrorSymbolNotFound = 500, // named symbol not found
    cudaErrorNotReady = 600, // device not ready
    cudaErrorIllegalAddress = 700, // an illegal memory access was encountered
    cudaErrorLaunchOutOfResources = 701, // too many resources requested for launch
    cudaErrorLaunchTimeout = 702, // the launch timed out and was terminated
    cudaErrorPeerAccessAlreadyEnabled = 704, // peer access is already enabled
    cudaErrorPeerAccessNotEnabled = 705, // peer access has not been enabled
    cudaErrorSetOnActiveProcess = 708, // cannot set while device is active in this process
    cudaErrorAssert = 710, // device-side assert triggered
    cudaErrorTooManyPeers = 711, // peer mapping resources exhausted
    cudaErrorHostMemoryAlreadyRegistered = 712, // part or all of the requested memory range is already mapped
    cudaErrorHostMemoryNotRegistered = 713, // pointer does not correspond to a registered memory region
    cudaErrorHardwareStackError = 714, // hardware stack error
    cudaErrorIllegalInstruction = 715, // an illegal instruction was encountered
    cudaErrorMisalignedAddress = 716, // misaligned address
    cudaErrorInvalidAddressSpace = 717, // operation not supported on global/shared address space
    cudaErrorInvalidPc = 718, // invalid program counter
    cudaErrorLaunchFailure = 719, // unspecified launch failure
    cudaErrorCooperativeLaunchTooLarge = 720, // too many blocks in cooperative launch
    cudaErrorNotPermitted = 800, // operation not permitted
    cudaErrorNotSupported = 801, // operation not supported
    cudaErrorUnknown = 999, // unknown error
    cudaErrorApiFailureBase = 10000, // API failure base
} cudaError_t;

typedef enum cudaMemcpyKind {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault,
} cudaMemcpyKind;

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;

#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
#define cudaStreamDefault 0
#define cudaStreamNonBlocking 1

#define cudaEventDefault 0
#define cudaEventBlockingSync 1
#define cudaEventDisableTiming 2

#define cudaHostAllocDefault 0
#define cudaHostAllocPortable 1
#define cudaHostAllocMapped 2
#define cudaHostAllocWriteCombined 4

#define cudaMemAttachGlobal 1
#define cudaMemAttachHost 2

#define cudaDeviceScheduleAuto 0
#define cudaDeviceScheduleSpin 1
#define cudaDeviceScheduleYield 2
#define cudaDeviceScheduleBlockingSync 4
#define cudaDeviceBlockingSync 4
#define cudaDeviceMapHost 8
#define cudaDeviceLmemResizeToMax 16

#define cudaCpuDeviceId (-1)
#define cudaInvalidDeviceId (-2)

typedef enum cudaMemoryAdvise {
    cudaMemAdviseSetReadMostly = 1,
    cudaMemAdviseUnsetReadMostly,
    cudaMemAdviseSetPreferredLocation,
    cudaMemAdviseUnsetPreferredLocation,
    cudaMemAdviseSetAccessedBy,
    cudaMemAdviseUnsetAccessedBy,
} cudaMemoryAdvise;

typedef enum cudaMemLocationType {
    cudaMemLocationTypeInvalid,
    cudaMemLocationTypeDevice,
    cudaMemLocationTypeHost,
} cudaMemLocationType;

typedef struct cudaMemLocation {
    cudaMemLocationType type;
    int id;
} cudaMemLocation;

typedef enum cudaFuncCache {
    cudaFuncCachePreferNone,
    cudaFuncCachePreferShared,
    cudaFuncCachePreferL1,
    cudaFuncCachePreferEqual,
} cudaFuncCache;

typedef enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
    cudaFuncAttributePreferredSharedMemoryCarveout = 9,
} cudaFuncAttribute;

enum cudaSharedCarveout {
    cudaSharedmemCarveoutDefault = -1,
    cudaSharedmemCarveoutMaxL1 = 0,
    cudaSharedmemCarveoutMaxShared = 100,
};

typedef enum cudaSharedMemConfig {
    cudaSharedMemBankSizeDefault,
    cudaSharedMemBankSizeFourByte,
    cudaSharedMemBankSizeEightByte,
} cudaSharedMemConfig;

typedef enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize } cudaLimit;

enum cudaComputeMode {
    cudaComputeModeDefault,
    cudaComputeModeExclusive,
    cudaComputeModeProhibited,
    cudaComputeModeExclusiveProcess,
};

typedef struct CUuuid_st {
    char bytes[16];
} cudaUUID_t;

// host/src/runtime/properties.rs has the same fields in the same order.
typedef struct cudaDeviceProp {
    char name[256];
    cudaUUID_t uuid;
    size_t totalGlobalMem;
    size_t sharedMemPerBlock;
    size_t sharedMemPerBlockOptin;
    size_t sharedMemPerMultiprocessor;
    size_t reservedSharedMemPerBlock;
    size_t totalConstMem;
    size_t memPitch;
    size_t textureAlignment;
    size_t texturePitchAlignment;
    size_t surfaceAlignment;
    int major;
    int minor;
    int warpSize;
    int multiProcessorCount;
    int maxThreadsPerBlock;
    int maxThreadsDim[3];
    int maxGridSize[3];
    int maxThreadsPerMultiProcessor;
    int maxBlocksPerMultiProcessor;
    int regsPerBlock;
    int regsPerMultiprocessor;
    int clockRate;
    int memoryClockRate;
    int memoryBusWidth;
    int l2CacheSize;
    int asyncEngineCount;
    int deviceOverlap;
    int canMapHostMemory;
    int concurrentKernels;
    int unifiedAddressing;
    int globalL1CacheSupported;
    int localL1CacheSupported;
    int managedMemory;
    int concurrentManagedAccess;
    int kernelExecTimeoutEnabled;
    int integrated;
    int computeMode;
    int ECCEnabled;
    int pciBusID;
    int pciDeviceID;
    int tccDriver;
    int pciDomainID;
    int streamPrioritiesSupported;
    int isMultiGpuBoard;
    int multiGpuBoardGroupID;
    int hostNativeAtomicSupported;
    int pageableMemoryAccess;
    int computePreemptionSupported;
    int cooperativeLaunch;
    int cooperativeMultiDeviceLaunch;
    int persistingL2CacheMaxSize;
    int accessPolicyMaxWindowSize;
    int memoryPoolsSupported;
    int maxTexture1D;
    int maxTexture2D[2];
    int maxTexture3D[3];
    int maxTexture1DLayered[2];
    int maxTexture2DLayered[3];
} cudaDeviceProp;

typedef enum cudaDeviceAttr {
    cudaDevAttrMaxThreadsPerBlock = 1,
    cudaDevAttrMaxBlockDimX = 2,
    cudaDevAttrMaxBlockDimY = 3,
    cudaDevAttrMaxBlockDimZ = 4,
    cudaDevAttrMaxGridDimX = 5,
    cudaDevAttrMaxGridDimY = 6,
    cudaDevAttrMaxGridDimZ = 7,
    cudaDevAttrMaxSharedMemoryPerBlock = 8,
    cudaDevAttrTotalConstantMemory = 9,
    cudaDevAttrWarpSize = 10,
    cudaDevAttrMaxPitch = 11,
    cudaDevAttrMaxRegistersPerBlock = 12,
    cudaDevAttrClockRate = 13,
    cudaDevAttrTextureAlignment = 14,
    cudaDevAttrGpuOverlap = 15,
    cudaDevAttrMultiProcessorCount = 16,
    cudaDevAttrKernelExecTimeout = 17,
    cudaDevAttrIntegrated = 18,
    cudaDevAttrCanMapHostMemory = 19,
    cudaDevAttrComputeMode = 20,
    cudaDevAttrMaxTexture1DWidth = 21,
    cudaDevAttrMaxTexture2DWidth = 22,
    cudaDevAttrMaxTexture2DHeight = 23,
    cudaDevAttrMaxTexture3DWidth = 24,
    cudaDevAttrMaxTexture3DHeight = 25,
    cudaDevAttrMaxTexture3DDepth = 26,
    cudaDevAttrSurfaceAlignment = 30,
    cudaDevAttrConcurrentKernels = 31,
    cudaDevAttrEccEnabled = 32,
    cudaDevAttrPciBusId = 33,
    cudaDevAttrPciDeviceId = 34,
    cudaDevAttrTccDriver = 35,
    cudaDevAttrMemoryClockRate = 36,
    cudaDevAttrGlobalMemoryBusWidth = 37,
    cudaDevAttrL2CacheSize = 38,
    cudaDevAttrMaxThreadsPerMultiProcessor = 39,
    cudaDevAttrAsyncEngineCount = 40,
    cudaDevAttrUnifiedAddressing = 41,
    cudaDevAttrPciDomainId = 50,
    cudaDevAttrTexturePitchAlignment = 51,
    cudaDevAttrComputeCapabilityMajor = 75,
    cudaDevAttrComputeCapabilityMinor = 76,
    cudaDevAttrStreamPrioritiesSupported = 78,
    cudaDevAttrGlobalL1CacheSupported = 79,
    cudaDevAttrLocalL1CacheSupported = 80,
    cudaDevAttrMaxSharedMemoryPerMultiprocessor = 81,
    cudaDevAttrMaxRegistersPerMultiprocessor = 82,
    cudaDevAttrManagedMemory = 83,
    cudaDevAttrIsMultiGpuBoard = 84,
    cudaDevAttrMultiGpuBoardGroupID = 85,
    cudaDevAttrHostNativeAtomicSupported = 86,
    cudaDevAttrPageableMemoryAccess = 88,
    cudaDevAttrConcurrentManagedAccess = 89,
    cudaDevAttrComputePreemptionSupported = 90,
    cudaDevAttrCooperativeLaunch = 95,
    cudaDevAttrCooperativeMultiDeviceLaunch = 96,
    cudaDevAttrMaxSharedMemoryPerBlockOptin = 97,
    cudaDevAttrMaxBlocksPerMultiprocessor = 106,
    cudaDevAttrMaxPersistingL2CacheSize = 108,
    cudaDevAttrMaxAccessPolicyWindowSize = 109,
    cudaDevAttrReservedSharedMemoryPerBlock = 111,
    cudaDevAttrMemoryPoolsSupported = 115,
} cudaDeviceAttr;

#endif
