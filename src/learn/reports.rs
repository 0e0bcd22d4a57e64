//! A class's marks for other programs: a spreadsheet, a CI system, and Gradescope.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde_json::json;

use super::class::Marks;
use super::course::Exercise;
use super::verdict::{Check, Status};

/// A row for each student, and a column for each exercise.
pub fn csv(exercises: &[Exercise], class: &[Marks]) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let names = exercises.iter().map(|exercise| as_text(&exercise.name));
    let header: Vec<String> =
        ["student".into()].into_iter().chain(names).chain(["total".into(), "possible".into()]).collect();
    let rows = class.iter().map(|marks| {
        let scores =
            marks.verdicts.iter().map(|verdict| verdict.score()).chain([marks.score(), marks.points()]);
        [as_text(&marks.student)].into_iter().chain(scores.map(|score| tidy(score).to_string())).collect()
    });
    for row in [header].into_iter().chain(rows) {
        writer.write_record(row).expect("the rows are equally long");
    }
    writer.into_inner().expect("memory can be written to")
}

/// A spreadsheet would run `=cmd|...` as a formula, and drop the zeros of `007`. An apostrophe says "text".
fn as_text(name: &str) -> String {
    let is_changed = name.trim_start().starts_with(['=', '+', '-', '@', '\''])
        || name.starts_with(['\t', '\r'])
        || name
            .parse::<f64>()
            .is_ok_and(|number| number.is_finite() && (number.to_string() != name || name.len() > 15));
    if is_changed { format!("'{name}") } else { name.into() }
}

/// Points such as 0.1 do not add up exactly.
pub fn tidy(score: f64) -> f64 {
    (score * 1e6).round() / 1e6 + 0.0
}

/// A suite for each student, and a test for each check.
pub fn junit(exercises: &[Exercise], class: &[Marks]) -> Vec<u8> {
    let mut report = Report::new("minicuda learn");
    for marks in class {
        let mut suite = TestSuite::new(marks.student.as_str());
        suite.add_property(("score", tidy(marks.score()).to_string().as_str()));
        suite.add_test_cases(checks(exercises, marks).map(|(exercise, check)| {
            let mut status = match check.status {
                Status::Passed => TestCaseStatus::success(),
                Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
                Status::Untried => TestCaseStatus::skipped(),
            };
            let summary = check.feedback.lines().find(|line| line.starts_with("error"));
            status
                .set_message(summary.unwrap_or(check.feedback.trim()))
                .set_description(check.feedback.as_str());
            let mut test = TestCase::new(check.name.as_str(), status);
            test.set_classname(format!("{}.{}", marks.student, exercise.name));
            test
        }));
        report.add_test_suite(suite);
    }
    report.to_string().expect("memory can be written to").into_bytes()
}

/// The `results.json` of one student. Private cases show once the grades are published.
pub fn gradescope(exercises: &[Exercise], marks: &Marks) -> Vec<u8> {
    let test = |(exercise, check): (&Exercise, &Check)| {
        json!({
            "name": format!("{}: {}", exercise.name, check.name),
            "score": check.score(),
            "max_score": check.points,
            "status": if check.status == Status::Passed { "passed" } else { "failed" },
            "output": check.feedback,
            "visibility": if check.is_private { "after_published" } else { "visible" },
        })
    };
    let results = json!({
        "score": tidy(marks.score()),
        "test_output_format": "text",
        "extra_data": { "format": 1 },
        "tests": checks(exercises, marks).map(test).collect::<Vec<_>>(),
    });
    format!("{results:#}\n").into_bytes()
}

fn checks<'a>(
    exercises: &'a [Exercise],
    marks: &'a Marks,
) -> impl Iterator<Item = (&'a Exercise, &'a Check)> {
    let verdicts = exercises.iter().zip(&marks.verdicts);
    verdicts.flat_map(|(exercise, verdict)| verdict.checks.iter().map(move |check| (exercise, check)))
}
