//! Launches that are too large to watch: the figures are marked and close, and the results are right.

use crate::{LOAD_REQUESTS, LOAD_SECTORS, Profiled, TIME, kernel, profile};

#[test]
fn sampled_blocks_stand_for_the_grid_and_leave_no_trace() {
    let source = r#"#include <stdio.h>
        __global__ void add(unsigned *cells, unsigned *total, int side, int rounds) {
            int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
            if (x >= side || y >= side) return;
            unsigned value = cells[y * side + x];
            for (int k = 0; k < rounds; k++) value = value * 3 + 1;
            cells[y * side + x] = value;
            if (x == y) atomicAdd(total, 1);
            if (x + y == 0) printf("once\n");
        }
        int main() {
            const int side = 1001, rounds = 1000;
            unsigned *cells, *total, wanted = 0, wrong = 0;
            cudaMallocManaged(&cells, side * side * 4);
            cudaMallocManaged(&total, 4);
            for (int launch = 0; launch < 2; launch++) add<<<dim3(32, 126), dim3(32, 8)>>>(cells, total, side, rounds);
            cudaDeviceSynchronize();
            for (int k = 0; k < 2 * rounds; k++) wanted = wanted * 3 + 1;
            for (int k = 0; k < side * side; k++) wrong += cells[k] != wanted;
            printf("%u %u\n", wrong, *total);
        }"#;
    let profiled = profile(source, &[]);
    assert!(profiled.outcome.stdout.starts_with("once\nonce\n0 2002\n"), "{:?}", profiled.outcome);
    assert!(profiled.launch()["sampled"] == true && profiled.outcome.stdout.contains("SAMPLED"));
    assert_eq!(profiled.of_each(LOAD_REQUESTS), [1001.0 * 32.0; 2]);
}

#[test]
fn the_later_trips_of_long_loops_are_worked_out() {
    let nest = |outer: u32| {
        let body = format!(
            "float s = 0; for (int a = 0; a < {outer}; a++) for (int b = n; b > 0; b -= 2) s += in[b - 1];
            out[0] = s; for (int c = 0; c < n; c++) out[1] += in[c];"
        );
        kernel(&body, "1, 1", 1 << 12, &[])
    };
    let (short, long) = (nest(100), nest(20_000));
    assert_eq!([&short, &long].map(|it| it.launch()["sampled"].clone()), [false, true]);
    assert_eq!(long.metric(LOAD_SECTORS), 20_000.0 * 2048.0 + 2.0 * 4096.0);
    let per_load = |it: &Profiled| it.metric(TIME) / it.metric(LOAD_REQUESTS);
    assert!((0.5..1.0).contains(&(per_load(&long) / per_load(&short))));
}

#[test]
fn exact_counts_what_would_be_sampled() {
    let body = "float x = in[t]; for (int k = 0; k < n; k++) x = x * x; out[t] = x;";
    let [sampled, exact] = [&[][..], &["--exact"]].map(|options| kernel(body, "820, 32", 25_000, options));
    assert_eq!([&sampled, &exact].map(|it| it.launch()["sampled"].clone()), [true, false]);
    assert_eq!(sampled.metric("smsp__inst_executed.sum"), exact.metric("smsp__inst_executed.sum"));
    assert!((sampled.metric(TIME) / exact.metric(TIME) - 1.0).abs() < 0.02);
}

#[test]
fn a_triangular_nest_is_not_judged_by_its_first_trips() {
    let body = "float s = 0; for (int a = 0; a < n; a++) for (int b = 0; b < a; b++) s += in[b]; out[t] = s;";
    let profiled = kernel(body, "4, 32", 4000, &[]);
    assert_eq!(profiled.launch()["sampled"], true);
    assert_eq!(profiled.metric(LOAD_REQUESTS), 4.0 * 4000.0 * 3999.0 / 2.0);
}

#[test]
fn blocks_that_share_a_queue_of_work_do_it_once_between_them() {
    let body = "for (int k; (k = atomicAdd((int *)out, 32 * (t == 0)), k = __shfl_sync(~0u, k, 0)) < n;) out[1 + t] = in[k + t];";
    assert_eq!(kernel(body, "2000, 32", 1 << 18, &[]).metric(LOAD_REQUESTS), f64::from(1 << 13));
}

#[test]
fn a_repeated_launch_is_looked_at_again_for_other_data() {
    let source = "__global__ void gather(const int *stride, const float *in, float *out) {
            float s = 0;
            for (int k = 0; k < 100; k++) s += in[threadIdx.x * *stride + 1024 * k];
            out[threadIdx.x] = s;
        }
        int main() {
            int *stride; float *in;
            cudaMallocManaged(&stride, 4); cudaMalloc(&in, 1 << 20);
            for (int step : {1, 1, 8, 8}) { *stride = step; gather<<<1 << 20, 32>>>(stride, in, in); cudaDeviceSynchronize(); }
        }";
    let sectors =
        profile(&format!("#include <initializer_list>\n{source}"), &["--skip-results"]).of_each(LOAD_SECTORS);
    assert!(
        sectors[0] == sectors[1] && sectors[2] > 6.0 * sectors[1] && sectors[2] == sectors[3],
        "{sectors:?}"
    );
}

#[test]
fn a_launch_that_faults_fails_as_under_run() {
    let source = "__global__ void k(int *out) { out[threadIdx.x] = 1; }
        int main() { int *out; cudaMalloc(&out, 4); k<<<1, 1>>>(out); k<<<1, 1>>>(nullptr); }";
    let profiled = profile(source, &[]);
    assert!(profiled.outcome.status == Some(1) && profiled.outcome.stderr.contains("null-pointer"));
    assert_eq!(profiled.of_each(TIME).len(), 1);
}
