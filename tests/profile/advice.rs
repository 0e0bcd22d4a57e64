//! The report must lead with the right line and the right reason.

use crate::{kernel, profile};

/// Enough threads to fill a T4 a few times.
const SHAPE: &str = "1024, 256";

fn first_advice(body: &str, shape: &str) -> String {
    let profiled = kernel(body, shape, 1 << 21, &["--device", "t4"]);
    profiled.launch()["advice"][0]["code"].as_str().unwrap_or("none").into()
}

#[test]
fn each_kind_of_waste_is_named_first() {
    for (code, shape, body) in [
        ("none", SHAPE, "out[i] = in[i];"),
        ("uncoalesced", SHAPE, "out[i] = in[i * 8];"),
        (
            "bank-conflicts",
            SHAPE,
            "__shared__ float s[8192]; s[t * 32] = in[i]; __syncthreads(); out[i] = s[(255 - t) * 32];",
        ),
        (
            "divergence",
            SHAPE,
            "float x = in[i]; for (int k = 0; k < (t % 32 ? 1 : 200); k++) x = x * x + 1; out[i] = x;",
        ),
        ("atomics", SHAPE, "atomicAdd(out, in[i]);"),
        ("double-precision", SHAPE, "out[i] = (in[i] * 0.3 + 0.1) / 0.7;"),
        ("division", SHAPE, "int x = i; for (int k = 1; k < 9; k++) x += n % (x + k); out[i] = x;"),
        (
            "local-memory",
            SHAPE,
            "float own[32]; for (int k = 0; k < 32; k++) own[k] = k * t; out[i] = own[i % 32];",
        ),
        ("small-grid", "2, 256", "for (int k = i; k < n / 8; k += 512) out[k] = in[k];"),
        (
            "partial-warp",
            "4096, 1",
            "float x = in[i]; for (int k = 0; k < 300; k++) x = x * x + 1; out[i] = x;",
        ),
        (
            "imbalance",
            SHAPE,
            "float x = in[i]; if (blockIdx.x == 9) for (int k = 0; k < 9000; k++) x = x * x + 1; out[i] = x;",
        ),
        ("occupancy", "1024, 32, 40000", "out[i] = in[i];"),
    ] {
        assert_eq!(first_advice(body, shape), code, "{body}");
    }
}

#[test]
fn the_terminal_report_leads_with_the_bottleneck_and_the_line() {
    let stdout = kernel("out[i] = in[i * 8];", SHAPE, 1 << 21, &["--device", "t4"]).outcome.stdout;
    let report = &stdout[stdout.find("── k<<<").unwrap()..];
    expect_test::expect_file!["strided.txt"].assert_eq(report);
}

#[test]
fn the_report_can_be_narrowed_to_one_kernel() {
    let source = "namespace a { __global__ void first(int *x) { *x = 1; } }
        template <int N> __global__ void second(int *x) { *x = N; }
        // launch: a::first<<<1, 1>>>(zeros(1))
        // launch: second<2><<<1, 1>>>(zeros(1))
        // launch: second<3><<<1, 1>>>(zeros(1))";
    for (name, count) in [("first", 1), ("a::first", 1), ("second", 2), ("second<3>", 1)] {
        assert_eq!(
            profile(source, &["--kernel", name]).json["launches"].as_array().unwrap().len(),
            count,
            "{name}"
        );
    }
    let outcome = profile(source, &["--kernel", "third"]).outcome;
    assert!(outcome.status == Some(1) && outcome.stderr.contains("`a::first`, `second`"), "{outcome:?}");
}
