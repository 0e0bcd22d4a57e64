//! Streams, and the clocks that a program reads. These compare modelled times with each other.
//!
//! Where overlap matters, a very long kernel goes first, so that the rest is issued before any of it can start.

use crate::{Profiled, TIME, profile};

const PRELUDE: &str = "#include <stdio.h>
    #include <sys/time.h>
    #include <chrono>
    __global__ void work(float *data, int rounds) {
        float x = data[threadIdx.x];
        for (int k = 0; k < rounds; k++) x = x * x;
        data[threadIdx.x] = x;
    }
";

fn program(body: &str, device: &str) -> Profiled {
    let main = "const int MB = 1 << 20; float *data, *more, *pinned; cudaStream_t s[3];
        cudaMalloc(&data, 16 * MB); cudaMalloc(&more, 16 * MB); cudaMallocHost(&pinned, 32 * MB);
        for (auto &stream : s) cudaStreamCreate(&stream);";
    let profiled = profile(
        &format!("{PRELUDE} int main() {{ {main} {body} }}"),
        &["--device", device, "--skip-results"],
    );
    assert_eq!(profiled.outcome.status, Some(0), "{:?}", profiled.outcome);
    profiled
}

fn spans(profiled: &Profiled) -> Vec<(f64, f64)> {
    let items = profiled.json["timeline"].as_array().unwrap().iter();
    items.map(|item| (item["start_ns"].as_f64().unwrap(), item["end_ns"].as_f64().unwrap())).collect()
}

fn overlap(a: (f64, f64), b: (f64, f64)) -> bool {
    a.0 < b.1 && b.0 < a.1
}

#[test]
fn events_and_every_host_clock_show_the_modelled_time() {
    let profiled = program(
        r#"cudaEvent_t start, stop; cudaEventCreate(&start); cudaEventCreate(&stop);
        auto read = [](double *ns) {
            timespec a; clock_gettime(CLOCK_MONOTONIC, &a); ns[0] = a.tv_sec * 1e9 + a.tv_nsec;
            timeval b; gettimeofday(&b, nullptr); ns[1] = b.tv_sec * 1e9 + b.tv_usec * 1e3;
            ns[2] = clock() * 1e3;
            ns[3] = std::chrono::steady_clock::now().time_since_epoch().count();
            ns[4] = std::chrono::high_resolution_clock::now().time_since_epoch().count();
        };
        double before[5], after[5]; float ms;
        read(before);
        cudaEventRecord(start); work<<<100000, 1024>>>(data, 1 << 30); cudaEventRecord(stop); cudaEventSynchronize(stop);
        read(after);
        cudaEventElapsedTime(&ms, start, stop);
        printf("%f", ms * 1e6);
        for (int k = 0; k < 5; k++) printf(" %f", after[k] - before[k]);
        printf("\n");"#,
        "a100",
    );
    let seen: Vec<f64> =
        profiled.outcome.stdout.lines().next().unwrap().split(' ').map(|it| it.parse().unwrap()).collect();
    // The kernel would take hours, so the host's own share is lost in that.
    assert!(
        seen.len() == 6 && seen.iter().all(|time| (time / profiled.metric(TIME) - 1.0).abs() < 1e-3),
        "{seen:?}"
    );
}

#[test]
fn pageable_memory_is_slower_than_pinned() {
    let body = "cudaMemcpy(data, pinned, 16 * MB, cudaMemcpyDefault); cudaMemcpy(data, calloc(16, MB), 16 * MB, cudaMemcpyDefault);";
    let rates: Vec<_> = spans(&program(body, "a100"))
        .iter()
        .map(|(start, end)| (16.0 * 1048576.0 / (end - start)).round())
        .collect();
    assert_eq!(rates, [25.0, 10.0]);
}

#[test]
fn copies_overlap_kernels_and_each_other_as_the_engines_allow() {
    let body = "work<<<1, 32>>>(data, 1 << 30);
        cudaMemcpyAsync(more, pinned, 16 * MB, cudaMemcpyDefault, s[0]);
        cudaMemcpyAsync(pinned + 4 * MB, data + MB, 8 * MB, cudaMemcpyDefault, s[1]);
        work<<<1, 32, 0, s[2]>>>(data, 100000);
        work<<<1, 32, 0, s[0]>>>(more, 100000);
        cudaStreamSynchronize(s[0]);";
    for (device, has_two_engines) in [("a100", true), ("gtx580", false)] {
        let [_, copy_in, copy_out, beside, after] = spans(&program(body, device))[..] else { panic!() };
        assert!(overlap(copy_in, beside) && after.0 == copy_in.1, "{device}");
        assert_eq!(overlap(copy_in, copy_out), has_two_engines, "{device}");
    }
}

#[test]
fn kernels_overlap_only_if_they_fit_together() {
    for (blocks, fit) in [(4, true), (2000, false)] {
        let body = format!(
            "work<<<1, 32>>>(data, 1 << 30); for (int k = 0; k < 2; k++) work<<<{blocks}, 128, 0, s[k]>>>(data + k * MB, 50);"
        );
        let spans = spans(&program(&body, "a100"));
        assert_eq!(overlap(spans[1], spans[2]), fit);
    }
}

#[test]
fn a_kernel_reads_pinned_memory_at_the_rate_of_the_link() {
    let source = "__global__ void copy(const float4 *in, float4 *out) { int i = blockIdx.x * 256 + threadIdx.x; out[i] = in[i]; }
        int main() { float4 *in, *out; cudaMallocHost(&in, 1 << 22); cudaMalloc(&out, 1 << 22); copy<<<1024, 256>>>(in, out); }";
    let profiled = profile(source, &[]);
    assert_eq!((f64::from(1 << 22) / profiled.metric(TIME)).round(), 25.0);
    assert_eq!(profiled.launch()["bottleneck"], "throughput:host_link");
}
