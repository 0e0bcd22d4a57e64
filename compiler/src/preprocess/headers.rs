//! The headers that we know by name.

use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// The CUDA libraries that we lack, each with its headers. A final `*` matches any ending.
const MISSING_LIBRARIES: &[(&str, &str)] = &[
    ("this part of cuBLAS", "cublas*"),
    ("cuFFT", "cufft*"),
    ("this part of cuRAND", "curand*"),
    ("cuSPARSE", "cusparse*"),
    ("cuSOLVER", "cusolver*"),
    ("cuDNN", "cudnn*"),
    ("cuTENSOR", "cutensor*"),
    ("cuFile", "cufile.h"),
    ("CUPTI", "cupti*"),
    ("NCCL", "nccl.h"),
    ("NPP", "npp.h nppi* npps* nppcore.h nppdefs.h"),
    ("nvJPEG", "nvjpeg.h"),
    ("NVML", "nvml.h"),
    ("NVRTC", "nvrtc.h nvJitLink.h"),
    ("NVSHMEM", "nvshmem*"),
    ("this part of Thrust", "thrust/*"),
    ("this part of CUB", "cub/*"),
    ("CUTLASS", "cutlass/* cute/*"),
    (
        "that part of libcu++",
        "cuda/std/* cuda/semaphore cuda/latch cuda/ptx cuda/annotated_ptr cuda/memory_resource cuda/stream*",
    ),
    ("the C interface to asynchronous barriers", "cuda_awbarrier*"),
    ("floats of 8 bits and fewer", "cuda_fp8.h cuda_fp6.h cuda_fp4.h"),
    (
        "graphics interoperability",
        "cuda_gl_interop.h cudaGL.h cuda_egl_interop.h cuda_d3d* cuda_vdpau_interop.h",
    ),
    ("PyTorch extensions", "torch/* ATen/* c10/*"),
];

/// The parts of the CUDA runtime that nvcc includes by itself, and so does the prelude.
const CUDA_RUNTIME: &str = "cuda.h cuda_runtime.h cuda_runtime_api.h cuda_device_runtime_api.h cuda_profiler_api.h \
    builtin_types.h common_functions.h device_atomic_functions.h device_functions.h device_launch_parameters.h \
    device_types.h driver_functions.h driver_types.h host_config.h host_defines.h math_functions.h \
    vector_functions.h vector_types.h";

/// The headers of C, C++, POSIX and the compiler. Programs put them in quotes too.
const SYSTEM: &str = "complex.h ctype.h errno.h fenv.h float.h inttypes.h iso646.h limits.h locale.h math.h \
    setjmp.h signal.h stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h \
    tgmath.h time.h uchar.h wchar.h wctype.h \
    algorithm any array atomic bit bitset cctype cerrno cfenv cfloat charconv chrono cinttypes climits clocale \
    cmath codecvt compare complex concepts condition_variable csetjmp csignal cstdarg cstdbool cstddef cstdint \
    cstdio cstdlib cstring ctime cwchar cwctype deque exception execution filesystem format forward_list fstream \
    functional future initializer_list iomanip ios iosfwd iostream istream iterator limits list locale map memory \
    mutex new numbers numeric optional ostream queue random ranges ratio regex set shared_mutex span sstream stack \
    stdexcept streambuf string string_view system_error thread tuple type_traits typeindex typeinfo unordered_map \
    unordered_set utility valarray variant vector version \
    alloca.h arpa/* bits/* dirent.h dlfcn.h fcntl.h getopt.h libgen.h linux/* malloc.h memory.h netdb.h netinet/* \
    poll.h pthread.h sched.h semaphore.h strings.h sys/* termios.h unistd.h \
    omp.h cpuid.h emmintrin.h immintrin.h x86intrin.h xmmintrin.h arm_neon.h";

pub(super) fn is_cuda_runtime(path: &str) -> bool {
    matches_any(CUDA_RUNTIME, path) || minicuda_stdlib::header(&format!("host/{path}")).is_some()
}

pub(super) fn is_system(path: &str) -> bool {
    matches_any(SYSTEM, path)
}

/// The library that `path` belongs to, if we lack it.
pub(super) fn missing_library(path: &str) -> Option<&'static str> {
    MISSING_LIBRARIES.iter().find(|(_, headers)| matches_any(headers, path)).map(|(library, _)| *library)
}

pub(super) fn unsupported(path: &str, library: &str, span: Span) -> Diagnostic {
    Diagnostic::error(
        "unsupported",
        span,
        format!("`{path}` is not supported: minicuda does not have {library}"),
    )
    .with_help(
        "remove this line if the program uses nothing from it; otherwise write that part in plain CUDA",
    )
}

fn matches_any(patterns: &str, path: &str) -> bool {
    patterns
        .split(' ')
        .any(|pattern| pattern.strip_suffix('*').map_or(pattern == path, |start| path.starts_with(start)))
}
