//! Holds the profiler to the measurements of real GPUs in `figures.toml`, and keeps `docs/accuracy.md` true.
//!
//! After a change to the model, `UPDATE_EXPECT=1 cargo test --test published` rewrites that page's tables.

#[path = "../common/mod.rs"]
#[allow(dead_code, reason = "the other tests use the rest")]
mod common;
mod page;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use common::{Outcome, minicuda};
use minicuda_vgpu::Profile;
use serde::Deserialize;
use serde_json::Value;

/// Steps that differ by more than this must come out in order, and it bounds each ladder's median error.
const TOLERANCE: f64 = 0.25;

#[derive(Deserialize)]
struct Ladder {
    name: String,
    title: String,
    gpu: String,
    source: String,
    program: String,
    device: String,
    has_profile: bool,
    is_sized: bool,
    rows: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    step: String,
    launch: usize,
    metric: String,
    #[serde(default)]
    unit: String,
    value: f64,
    from: String,
    key: Option<String>,
    amount: Option<f64>,
    #[serde(skip)]
    predicted: Option<f64>,
}

static LADDERS: LazyLock<Vec<Ladder>> = LazyLock::new(|| {
    let mut file: HashMap<String, Vec<Ladder>> = toml::from_str(include_str!("figures.toml")).unwrap();
    let mut ladders = file.remove("ladder").unwrap();
    let runs: HashSet<_> =
        ladders.iter().map(|ladder| (ladder.program.clone(), ladder.device.clone())).collect();
    let reports: HashMap<_, _> = std::thread::scope(|scope| {
        let started: Vec<_> = runs.iter().map(|run| (run, scope.spawn(|| profile(&run.0, &run.1)))).collect();
        started.into_iter().map(|(run, thread)| (run, thread.join().unwrap())).collect()
    });
    for Ladder { program, device, rows, .. } in &mut ladders {
        let report = &reports[&(program.clone(), device.clone())];
        rows.iter_mut().for_each(|row| row.predicted = row.predict(report, device));
    }
    ladders
});

fn profile(program: &str, device: &str) -> Value {
    let mut command = minicuda();
    command.current_dir("tests/published").args([
        "profile",
        program,
        "--skip-results",
        "--json",
        "-",
        "--device",
        device,
    ]);
    let Outcome { status, stdout, stderr } = Outcome::of(&mut command);
    assert_eq!(status, Some(0), "{program}: {stderr}");
    serde_json::from_str(&stdout[stdout.find('{').unwrap()..]).unwrap()
}

impl Ladder {
    fn is_held_to_tolerance(&self) -> bool {
        self.has_profile && self.is_sized && self.timed().next().is_some()
    }

    fn timed(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.slowness().is_some())
    }

    fn median_error(&self) -> Option<f64> {
        let mut errors: Vec<f64> = self.timed().filter_map(Row::error).map(f64::abs).collect();
        errors.sort_by(f64::total_cmp);
        Some((errors.get(errors.len() / 2)? + errors[(errors.len() - 1) / 2]) / 2.0)
    }

    /// The pairs of steps that clearly differ on hardware, slower first, and whether the model agrees.
    fn pairs(&self) -> Vec<(&Row, &Row, bool)> {
        let pairs = self.timed().flat_map(|a| self.timed().map(move |b| (a, b)));
        let judge = |(a, b): (&Row, &Row)| {
            let (slow, fast) = (a.slowness()?, b.slowness()?);
            (a.metric == b.metric && slow.0 > (1.0 + TOLERANCE) * fast.0).then_some(slow.1 > fast.1)
        };
        pairs.filter_map(|pair| Some((pair.0, pair.1, judge(pair)?))).collect()
    }
}

impl Row {
    fn predict(&self, report: &Value, device: &str) -> Option<f64> {
        let metric =
            |launch: usize, key: &str| report["launches"][launch]["metrics"][key].as_f64().expect(key);
        let nanoseconds = |launch| metric(launch, "gpu__time_duration.sum");
        let amount = self.amount.unwrap_or(1.0);
        Some(match &self.from[..] {
            "time" => {
                let power = ["ns", "us", "ms", "s"].iter().position(|unit| *unit == self.unit).unwrap();
                nanoseconds(self.launch) / 1000f64.powi(power as i32)
            }
            "rate" => amount / nanoseconds(self.launch),
            "cycles" => metric(self.launch, "sm__cycles_elapsed.max") / amount,
            "metric" => metric(self.launch, self.key.as_ref().unwrap()) / amount,
            "relative" => nanoseconds(0) / nanoseconds(self.launch),
            "copy" => {
                let (copy, host) = (&report["timeline"][self.launch], Profile::named(device).unwrap().host);
                let on_device = copy["end_ns"].as_f64().unwrap() - copy["start_ns"].as_f64().unwrap();
                amount / (f64::from(host.call_ns) + on_device + f64::from(host.wait_ns))
            }
            _ => return None,
        })
    }

    /// For a row that is a time or a speed, something proportional to the time: published, and predicted.
    fn slowness(&self) -> Option<(f64, f64)> {
        match &self.from[..] {
            "time" | "cycles" => Some((self.value, self.predicted?)),
            "rate" | "relative" | "copy" => Some((1.0 / self.value, 1.0 / self.predicted?)),
            _ => None,
        }
    }

    /// In time if it is a time or a speed, and otherwise in the figure itself.
    fn error(&self) -> Option<f64> {
        let (published, predicted) = self.slowness().unwrap_or((self.value, self.predicted?));
        Some(if published == predicted { 0.0 } else { predicted / published - 1.0 })
    }
}

#[test]
fn requests_sectors_and_bank_conflicts_are_exact() {
    let is_count = |row: &&Row| {
        let key = row.key.as_deref().unwrap_or_default();
        ["t_requests", "t_sectors", "mem_shared_op"].iter().any(|part| key.contains(part))
    };
    let rows: Vec<_> = LADDERS.iter().flat_map(|ladder| &ladder.rows).filter(is_count).collect();
    assert_eq!(rows.len(), 34);
    for row in rows {
        assert_eq!(row.predicted, Some(row.value), "{}: {}", row.step, row.metric);
    }
}

#[test]
fn steps_that_differ_on_hardware_come_out_in_order() {
    for ladder in LADDERS.iter().filter(|ladder| ladder.is_sized) {
        for (slow, fast, agrees) in ladder.pairs() {
            assert!(
                agrees,
                "{}: `{}` is slower than `{}` in {}",
                ladder.name, slow.step, fast.step, slow.metric
            );
        }
    }
}

#[test]
fn each_ladders_median_error_is_within_a_quarter() {
    let held: Vec<_> = LADDERS.iter().filter(|ladder| ladder.is_held_to_tolerance()).collect();
    assert_eq!(held.len(), 10);
    for ladder in held {
        assert!(ladder.median_error().unwrap() <= TOLERANCE, "{}: {:?}", ladder.name, ladder.median_error());
    }
}

#[test]
fn the_manual_shows_what_is_predicted() {
    let old = std::fs::read_to_string("docs/accuracy.md").unwrap();
    expect_test::expect_file!["../../docs/accuracy.md"].assert_eq(&page::updated(&old, &LADDERS));
}
