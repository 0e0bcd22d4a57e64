//! The modelled figures: each part of the model must move the time in the way that it does on a GPU.

use crate::{TIME, kernel, profile};

const CYCLES: &str = "sm__cycles_active.max";
const REGISTERS: &str = "launch__registers_per_thread";

fn cycles(body: &str, shape: &str, options: &[&str]) -> f64 {
    kernel(body, shape, 1 << 16, options).metric(CYCLES)
}

fn assert_ratio(slow: f64, fast: f64, range: std::ops::Range<f64>) {
    assert!(range.contains(&(slow / fast)), "{slow} / {fast} is not in {range:?}");
}

#[test]
fn interleaving_hides_latency_and_a_blocking_scheduler_does_not() {
    let body = "for (int k = t; k < 32 * blockDim.x; k += blockDim.x) out[k] = in[k];";
    let one_each = cycles(body, "1, 128", &[]);
    for policy in ["greedy", "round-robin"] {
        assert_ratio(cycles(body, "1, 512", &["--scheduler", policy]), one_each, 0.95..1.2);
    }
    assert_ratio(cycles(body, "1, 512", &["--scheduler", "blocking"]), one_each, 3.5..4.2);
}

#[test]
fn unrolling_puts_loads_in_flight_together() {
    let sum = |pragma: &str| {
        format!("float s = 0;\n{pragma}\nfor (long k = 0; k < n / 32; k++) s += in[k * 32 + t]; out[t] = s;")
    };
    let rolled = cycles(&sum("#pragma unroll 1"), "1, 32", &[]);
    assert_ratio(rolled, cycles(&sum(""), "1, 32", &[]), 3.3..4.1);
    assert_ratio(rolled, cycles(&sum("#pragma unroll 8"), "1, 32", &[]), 6.0..8.1);
}

#[test]
fn loads_pass_stores_only_with_restrict() {
    let copy = |restrict: &str| {
        let source = format!(
            "__global__ void k(const float *{restrict} in, float *out) {{ for (int k = 0; k < 8; k++) out[k * 32 + threadIdx.x] = in[k * 32 + threadIdx.x]; }}
            // launch: k<<<1, 32>>>(ones(256), zeros(256))"
        );
        profile(&source, &[]).metric(CYCLES)
    };
    assert_ratio(copy(""), copy("__restrict__"), 5.0..8.0);
}

#[test]
fn aligned_neighbouring_shared_loads_are_merged() {
    let rows = |width: u32| {
        let body = format!(
            "__shared__ float tile[32][{width}]; float s = 0;
            for (int r = 0; r < n / 1024; r++) {{ for (int k = 0; k < 32; k++) s += tile[t / 32][k]; __syncthreads(); }} out[t] = s;"
        );
        cycles(&body, "1, 1024", &[])
    };
    assert_ratio(rows(33), rows(32), 1.5..2.1);
}

#[test]
fn each_kind_of_arithmetic_has_its_own_pipeline() {
    let chain = |step: &str, device| {
        cycles(
            &format!("float x = in[t]; for (int k = 0; k < n / 64; k++) x = {step}; out[t] = x;"),
            "1, 1024",
            &["--device", device],
        )
    };
    assert_ratio(chain("x * 0.5 + 1", "t4"), chain("x * 0.5f + 1", "t4"), 30.0..100.0);
    assert_ratio(chain("sinf(x)", "a100"), chain("__sinf(x)", "a100"), 2.0..10.0);
}

#[test]
fn launch_bounds_cap_the_registers_and_the_rest_are_spilled() {
    let with = |bounds: &str, options: &[&str]| {
        let source = format!(
            "__global__ void {bounds} k(float *data, int n) {{
                float own[48];
                for (int k = 0; k < 48; k++) own[k] = data[k];
                for (int r = 0; r < n; r++) for (int k = 0; k < 48; k++) own[k] = own[k] * own[(k + 1) % 48] + 1;
                for (int k = 0; k < 48; k++) data[48 + k] = own[k];
            }}
            // launch: k<<<1, 256>>>(zeros(96), 50)"
        );
        profile(&source, options)
    };
    let (free, bound) = (with("", &[]), with("__launch_bounds__(256, 8)", &[]));
    let reloads = "l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum";
    assert!((50.0..=72.0).contains(&free.metric(REGISTERS)) && free.metric(reloads) == 0.0);
    assert!(bound.metric(REGISTERS) == 32.0 && bound.metric(reloads) > 0.0);
    assert!(bound.metric(TIME) > free.metric(TIME));

    let given = with("", &["--registers", "128"]);
    assert_eq!([given.metric(REGISTERS), given.metric("launch__occupancy_limit_registers")], [128.0, 2.0]);
    assert_eq!(given.launch()["occupancy_limiter"], "registers");
}

#[test]
fn what_every_block_reads_comes_from_dram_once() {
    let read = |index: &str| {
        let body = format!("float s = 0; for (int k = 0; k < 16; k++) s += in[{index}]; out[i] = s;");
        kernel(&body, "512, 64", 1 << 19, &[]).metric("dram__bytes_read.sum")
    };
    assert_ratio(read("k * 32768 + i"), 4.0 * 16.0 * 32768.0, 0.99..1.01);
    assert_ratio(read("k * 64 + t"), 4096.0, 0.5..1.5);
}

#[test]
fn one_long_block_sets_the_time() {
    let body = "float x = in[t]; if (blockIdx.x == gridDim.x / 3) for (int k = 0; k < n; k++) x = x * x + 1; out[t] = x;";
    assert_ratio(cycles(body, "2000, 32", &[]), cycles(body, "1, 32", &[]), 0.95..1.1);
}

#[test]
fn stalls_account_for_every_cycle() {
    let profiled =
        kernel("out[i] = sqrtf(in[i]); __syncthreads(); atomicAdd(out, 1);", "64, 256", 1 << 14, &[]);
    let metrics = profiled.launch()["metrics"].as_object().unwrap().iter();
    let stalls: f64 =
        metrics.filter(|(name, _)| name.contains("issue_stalled")).map(|(_, it)| it.as_f64().unwrap()).sum();
    assert!((stalls - 100.0).abs() < 1e-6, "{stalls}");
}
