//! `minicuda profile`, on kernels whose figures can be worked out by hand.

mod advice;
#[path = "../common/mod.rs"]
#[allow(dead_code, reason = "the other tests use the rest")]
mod common;
mod counters;
mod model;
mod sampling;
mod timeline;

use common::{Outcome, minicuda};
use serde_json::Value;
use tempfile::TempDir;

const TIME: &str = "gpu__time_duration.sum";
const LOAD_REQUESTS: &str = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum";
const LOAD_SECTORS: &str = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";

struct Profiled {
    outcome: Outcome,
    json: Value,
}

/// Profiles a whole program, or a file with `// launch:` comments.
fn profile(source: &str, options: &[&str]) -> Profiled {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("k.cu"), source).unwrap();
    let outcome = Outcome::of(
        minicuda().current_dir(&folder).args(["profile", "k.cu", "--json", "out.json"]).args(options),
    );
    let text = std::fs::read(folder.path().join("out.json")).unwrap_or_else(|_| panic!("{outcome:?}"));
    Profiled { json: serde_json::from_slice(&text).unwrap(), outcome }
}

/// One launch of a kernel with this body, which is on line 2. It has `t`, `i`, and arrays of `n` floats.
fn kernel(body: &str, shape: &str, n: u32, options: &[&str]) -> Profiled {
    let source = format!(
        "__global__ void k(const float *in, float *out, int n) {{ int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
        {body}\n}}\n// launch: k<<<{shape}>>>(ones({n}), zeros({n}), {n})\n"
    );
    let profiled = profile(&source, options);
    assert_eq!(profiled.outcome.status, Some(0), "{:?}", profiled.outcome);
    profiled
}

impl Profiled {
    fn launch(&self) -> &Value {
        &self.json["launches"][0]
    }

    fn metric(&self, name: &str) -> f64 {
        self.launch()["metrics"][name].as_f64().expect(name)
    }

    fn of_each(&self, name: &str) -> Vec<f64> {
        let launches = self.json["launches"].as_array().unwrap().iter();
        launches.map(|launch| launch["metrics"][name].as_f64().expect(name)).collect()
    }
}
