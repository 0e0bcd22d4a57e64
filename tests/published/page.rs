//! The tables of `docs/accuracy.md`.

use crate::{Ladder, Row, TOLERANCE};

/// The page, with fresh text between each pair of marks.
pub fn updated(page: &str, ladders: &[Ladder]) -> String {
    let parts = [("summary", summary(ladders)), ("rows", ladders.iter().map(section).collect())];
    parts.into_iter().fold(page.into(), |page: String, (name, text)| {
        let (open, close) = (format!("<!-- {name} -->\n"), format!("<!-- end of {name} -->\n"));
        let (before, after) = (page.split_once(&open).unwrap().0, page.split_once(&close).unwrap().1);
        [before, &open, &text, &close, after].concat()
    })
}

fn summary(ladders: &[Ladder]) -> String {
    let mut text = String::from(
        "| Ladder | GPU | Median error in time | Pairs in order | Remark |\n| --- | --- | ---: | ---: | --- |\n",
    );
    for (ladder, error) in ladders.iter().filter_map(|ladder| Some((ladder, ladder.median_error()?))) {
        let pairs = ladder.pairs();
        let order = format!("{} of {}", pairs.iter().filter(|pair| pair.2).count(), pairs.len());
        let remarks = [(!ladder.has_profile, "no built-in profile"), (!ladder.is_sized, "size guessed")];
        let remarks: Vec<_> =
            remarks.into_iter().filter_map(|(holds, remark)| holds.then_some(remark)).collect();
        text += &format!(
            "| {} | {} | {:.0}% | {order} | {} |\n",
            ladder.title,
            ladder.gpu,
            error * 100.0,
            remarks.join(", ")
        );
    }
    text
}

fn section(ladder: &Ladder) -> String {
    let Ladder { title, gpu, source, device, program, .. } = ladder;
    let mut text =
        format!("\n### {title}: {gpu}\n\nFrom {source}. Predicted by `{program}` on `{device}`.\n\n");
    text += "| Step | Figure | Published | Predicted | Error |\n| --- | --- | ---: | ---: | ---: |\n";
    text.extend(ladder.rows.iter().map(row));
    text
}

fn row(row: &Row) -> String {
    let error = row.error().map_or(String::new(), |error| {
        let text = if error == 0.0 { "exact".into() } else { format!("{:+.0}%", error * 100.0) };
        if error.abs() > TOLERANCE { format!("**{text}**") } else { text }
    });
    let figure = if row.unit.is_empty() {
        format!("`{}`", row.metric)
    } else {
        format!("`{}`, {}", row.metric, row.unit)
    };
    let predicted = row.predicted.map_or("not modelled".into(), |value| {
        let places = if value.fract() == 0.0 { 0 } else { (2.0 - value.log10().floor()).max(0.0) as usize };
        format!("{value:.places$}")
    });
    format!("| {} | {figure} | {} | {predicted} | {error} |\n", row.step, row.value)
}
