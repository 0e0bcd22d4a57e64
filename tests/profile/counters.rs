//! The counted figures.

use crate::{LOAD_REQUESTS, LOAD_SECTORS, kernel, profile};

fn loads(body: &str, device: &str) -> (f64, f64) {
    let profiled = kernel(body, "1, 32", 4096, &["--device", device]);
    (profiled.metric(LOAD_REQUESTS), profiled.metric(LOAD_SECTORS))
}

/// The passes and conflicts of one warp that reads `tile[index]`.
fn passes(element: &str, index: &str, device: &str) -> (f64, f64) {
    let body = format!("__shared__ {element} tile[1100]; (({element} *)out)[t] = tile[{index}];");
    let profiled = kernel(&body, "1, 32", 4096, &["--device", device]);
    let of = |what: &str| profiled.metric(&format!("l1tex__data_{what}_mem_shared_op_ld.sum"));
    (of("pipe_lsu_wavefronts"), of("bank_conflicts_pipe_lsu"))
}

#[test]
fn rows_and_columns_of_a_five_by_five_matrix() {
    for (index, sectors) in [("t", 1.0), ("5 + t", 2.0), ("5 * t", 3.0)] {
        assert_eq!(loads(&format!("if (t < 5) out[t] = in[{index}];"), "a100"), (1.0, sectors), "{index}");
    }
}

#[test]
fn sectors_depend_on_the_bytes_touched_and_not_on_the_order_of_lanes() {
    for (index, sectors) in
        [("t", 4), ("31 - t", 4), ("t * 7 % 32", 4), ("t + 1", 5), ("2 * t", 8), ("33 * t", 32), ("n / 2", 1)]
    {
        assert_eq!(loads(&format!("out[t] = in[{index}];"), "a100"), (1.0, sectors.into()), "{index}");
    }
    assert_eq!(loads("((float4 *)out)[t] = ((const float4 *)in)[t];", "a100"), (1.0, 16.0));
    assert_eq!(loads("((float3 *)out)[t] = ((const float3 *)in)[t];", "a100"), (3.0, 36.0));
    assert_eq!(
        loads("for (int k = 0; k < n / 64; k++) out[t] = in[t + k];", "a100"),
        (64.0, 8.0 * 4.0 + 56.0 * 5.0)
    );
}

#[test]
fn a_load_that_nvcc_would_not_issue_is_no_request() {
    assert_eq!(loads("out[t] = in[t] * in[t];", "a100").0, 1.0);
    assert_eq!(loads("out[t] = in[t]; out[t + 32] = in[t];", "a100").0, 2.0, "the store may have changed it");
    assert_eq!(loads("if (n < 0) out[t] = in[t];", "a100").0, 0.0);
}

#[test]
fn the_fields_of_an_aligned_struct_are_one_request() {
    let with = |element: &str| {
        let source = format!(
            "struct Plain {{ float x, y, z, w; }};
            __global__ void k(const {element} *in, {element} *out) {{
                int t = threadIdx.x;
                float sum = in[t].x + in[t].y + in[t].z + in[t].w;
                out[t].x = sum; out[t].y = 1; out[t].z = 2; out[t].w = 3;
            }}
            // launch: k<<<1, 32>>>(ones(128), zeros(128))"
        );
        let profiled = profile(&source, &[]);
        [LOAD_REQUESTS, LOAD_SECTORS, &LOAD_SECTORS.replace("op_ld", "op_st")]
            .map(|name| profiled.metric(name))
    };
    assert_eq!([with("float4"), with("Plain")], [[1.0, 16.0, 16.0], [4.0, 64.0, 64.0]]);
}

#[test]
fn fermi_loads_whole_lines_and_splits_wide_requests() {
    assert_eq!(loads("out[t] = in[t + 1];", "gtx580"), (1.0, 8.0));
    assert_eq!(loads("out[t] = in[t + 1];", "k20"), (1.0, 5.0));
    assert_eq!(loads("((float4 *)out)[t] = ((const float4 *)in)[t];", "gtx580"), (4.0, 16.0));
}

#[test]
fn a_column_of_a_tile_conflicts_unless_the_tile_is_padded() {
    assert_eq!(passes("float", "32 * t", "a100"), (32.0, 31.0));
    assert_eq!(passes("float", "33 * t", "a100"), (1.0, 0.0));
    assert_eq!(passes("float", "6 * t", "a100"), (2.0, 1.0));
    assert_eq!(passes("float", "t / 8 * 32", "a100"), (4.0, 3.0), "lanes that want one word share it");
    assert_eq!(passes("char", "t", "a100"), (1.0, 0.0));
}

#[test]
fn wide_shared_loads_have_a_higher_floor() {
    assert_eq!(passes("double", "t", "a100"), (2.0, 0.0));
    assert_eq!(passes("double", "32 * t", "a100"), (32.0, 30.0));
    assert_eq!(passes("float4", "t", "a100"), (4.0, 0.0));
    assert_eq!(passes("float4", "t / 2", "a100"), (2.0, 0.0), "lanes read in pairs");
    assert_eq!(passes("double", "t", "k20"), (1.0, 0.0));
    assert_eq!(passes("float", "2 * t", "k20"), (1.0, 0.0));
}

#[test]
fn a_block_of_161_threads_has_six_warps_or_three_wavefronts() {
    for (device, warps) in [("a100", 6.0), ("mi210", 3.0)] {
        let profiled = kernel("out[t] = in[t];", "1, 161", 161, &["--device", device]);
        assert_eq!(profiled.metric("smsp__warps_launched.sum"), warps);
        assert_eq!(profiled.metric(LOAD_REQUESTS), warps);
        let lanes = profiled.metric("smsp__thread_inst_executed_per_inst_executed.ratio");
        assert!((lanes - 161.0 / warps).abs() < 1e-9, "{lanes}");
    }
}

#[test]
fn branches_diverge_only_within_a_warp() {
    let branches = |condition: &str| {
        let body = format!(
            "if ({condition}) atomicAdd(out, in[t] + in[t + 1] + in[t + 2] + in[t + 3]); __syncthreads(); out[t + 1] = 1;"
        );
        let profiled = kernel(&body, "1, 128", 256, &[]);
        let names = [
            "smsp__branch_targets_threads_divergent",
            "smsp__sass_average_branch_targets_threads_uniform.pct",
        ];
        names.map(|name| profiled.metric(name))
    };
    assert_eq!(branches("t % 2"), [4.0, 0.0]);
    assert_eq!(branches("t < 40"), [1.0, 75.0]);
    assert_eq!(branches("t < 64"), [0.0, 100.0]);
}

#[test]
fn constant_local_and_atomic_traffic() {
    let source = "__constant__ float table[32];
        __global__ void k(float *out, int n) {
            float own[16];
            for (int k = 0; k < n; k++) own[k] = table[threadIdx.x % 8 + k];
            atomicAdd(&out[threadIdx.x / 16], own[threadIdx.x % n]);
        }
        // launch: k<<<1, 32>>>(zeros(2), 16)";
    let profiled = profile(source, &[]);
    for (name, count) in [
        ("idc__requests.sum", 16),
        ("minicuda__constant_passes.sum", 16 * 8),
        ("l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum", 16 * 4),
        ("l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum", 32),
        ("l1tex__t_requests_pipe_lsu_mem_global_op_atom.sum", 1),
        ("minicuda__atomic_conflicts_mem_global.sum", 15),
    ] {
        assert_eq!(profiled.metric(name), f64::from(count), "{name}");
    }
}

#[test]
fn each_line_has_its_own_counts_with_inlined_code_and_generic_pointers() {
    let source = "__device__ float fetch(const float *from, int at) {
            return from[at];
        }
        __global__ void k(const float *in, float *out) {
            __shared__ float tile[32];
            tile[threadIdx.x] = __ldg(&in[threadIdx.x * 8]);
            out[threadIdx.x] = fetch(threadIdx.x < 16 ? in : tile, threadIdx.x);
        }
        // launch: k<<<1, 32>>>(ones(256), zeros(32))";
    let profiled = profile(source, &[]);
    let of = |number: u32, name: &str| {
        let mut lines = profiled.launch()["lines"].as_array().unwrap().iter();
        lines.find(|line| line["line"] == number && line["file"] == "k.cu").unwrap()["metrics"][name].clone()
    };
    assert_eq!([of(6, LOAD_SECTORS), of(6, "minicuda__sectors_ideal_mem_global_op_ld.sum")], [32, 4]);
    assert_eq!([of(2, LOAD_SECTORS), of(2, "smsp__inst_executed_op_shared_ld.sum")], [2, 1]);
}
