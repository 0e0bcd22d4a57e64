//! A walk as text: each step's lanes and instruction, under the source line that it came from.

use std::fmt::Write;

use minicuda_vgpu::LaneMask;
use minicuda_vgpu::walk::{Access, Assignment, Row, Walk, WalkStep, WarpWalk};

/// Values are printed in rows of so many lanes.
const ROW: usize = 16;

/// Prints the warps in which something turned up or, if there are none, all that were recorded.
pub fn print(walk: &Walk, shown: &[String]) -> String {
    let is_wanted = |index: usize| walk.marks.is_empty() || walk.marks.iter().any(|mark| mark.warp == index);
    let mut printer = Printer { walk, shown, text: String::new() };
    (0..walk.warps.len()).filter(|&index| is_wanted(index)).for_each(|index| printer.warp(index));
    printer.text
}

/// `--show own` shows `own[0]` and its other elements too.
pub fn is_shown_by(variable: &str, name: &str) -> bool {
    variable.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
}

struct Printer<'a> {
    walk: &'a Walk,
    shown: &'a [String],
    text: String,
}

impl Printer<'_> {
    fn warp(&mut self, index: usize) {
        let (walk, warp) = (self.walk, &self.walk.warps[index]);
        self.heading(warp);
        let mut last_place = None;
        for (number, step) in warp.steps.iter().enumerate() {
            step.assigned.iter().for_each(|assignment| self.assignment(assignment, warp));
            let row = &walk.listing.rows[step.row as usize];
            if last_place.replace((&row.file, row.line, step.active))
                != Some((&row.file, row.line, step.active))
            {
                self.source_line(&row.file, row.line);
            }
            let (number_shown, mask) = (warp.steps_before + number as u64 + 1, self.picture(warp, step));
            let digits = walk.warp_size as usize / 4;
            self.line(format!("{number_shown:6}  {mask}  0x{:0digits$x}  {}", step.active.0, row.text));
            self.remarks(step, warp.steps.get(number + 1));
            for mark in walk.marks.iter().filter(|mark| (mark.warp, mark.step) == (index, number)) {
                let noun = if mark.lanes.count() == 1 { "lane" } else { "lanes" };
                self.line(format!("   >>>  {} ({noun} {})", mark.message, ranges(mark.lanes)));
            }
        }
        if warp.steps_after > 0 {
            self.line(format!("... {} later steps are left out; `--steps` keeps more", warp.steps_after));
        }
        for mark in walk.marks.iter().filter(|mark| mark.warp == index) {
            let Row { file, line, .. } = &walk.listing.rows[warp.steps[mark.step].row as usize];
            let step = warp.steps_before + mark.step as u64 + 1;
            self.line(format!("\nAt step {step}, {file}:{line}, {}.", mark.message));
        }
    }

    fn heading(&mut self, warp: &WarpWalk) {
        let Walk { kernel, grid, block, warp_size, .. } = self.walk;
        let (first, count) = (warp.warp * warp_size, warp.lanes.count());
        self.line(format!(
            "\n{kernel}<<<{grid}, {block}>>>, block {}, warp {}: threads {first} to {}",
            warp.block,
            warp.warp,
            first + count - 1
        ));
        self.line("lanes, from 0 on the left:  # active   . waiting   - ended or unused".into());
        if warp.steps_before > 0 {
            self.line(format!("... {} earlier steps are left out", warp.steps_before));
        }
    }

    fn source_line(&mut self, file: &str, line: u32) {
        let source = self.walk.module.sources.values().find(|source| source.name == file);
        let text = source.and_then(|source| source.line(line)).unwrap_or_default();
        self.line(format!("{file}:{line}: {}", text.trim().replace(char::is_control, " ")));
    }

    fn picture(&self, warp: &WarpWalk, step: &WalkStep) -> String {
        let symbol = |lane: usize| match () {
            _ if step.active.contains(lane) => '#',
            _ if warp.lanes.contains(lane) && step.waiting.iter().any(|path| path.lanes.contains(lane)) => {
                '.'
            }
            _ => '-',
        };
        (0..self.walk.warp_size as usize).map(symbol).collect()
    }

    fn remarks(&mut self, step: &WalkStep, next: Option<&WalkStep>) {
        step.accesses.iter().for_each(|access| self.line(format!("{:8}{}", "", cost_of(access))));
        if let Some(taken) = step.taken.filter(|&taken| !taken.is_empty() && taken != step.active) {
            // Lanes that go straight to the meeting point wait for the others.
            let first = if next.is_some_and(|next| next.active == step.active - taken) {
                step.active - taken
            } else {
                taken
            };
            self.line(format!(
                "{:8}the warp diverges: lanes {} go first, then {}",
                "",
                ranges(first),
                ranges(step.active - first)
            ));
        }
    }

    fn assignment(&mut self, assignment: &Assignment, warp: &WarpWalk) {
        let name = &self.walk.variables[assignment.variable as usize].name;
        if !self.shown.iter().any(|shown| is_shown_by(name, shown)) {
            return;
        } else if let [value] = &assignment.values[..] {
            return self.line(format!("{:8}{name} = {value} in lanes {}", "", ranges(assignment.lanes)));
        }
        let mut cells = vec!["."; warp.lanes.count() as usize];
        assignment.by_lane().for_each(|(lane, value)| cells[lane] = value);
        let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        for (index, row) in cells.chunks(ROW).enumerate() {
            let label = if index == 0 { format!("{name} =") } else { " ".repeat(name.chars().count() + 2) };
            let row: String = row.iter().map(|cell| format!(" {cell:>width$}")).collect();
            self.line(format!("{:8}{label}{row}", ""));
        }
    }

    fn line(&mut self, text: String) {
        writeln!(self.text, "{text}").expect("a String takes any text");
    }
}

fn cost_of(Access { kind, space, name, anatomy, .. }: &Access) -> String {
    match anatomy.passes.iter().max() {
        Some(last) => {
            format!("{space} {kind} of `{name}`: {} pass(es), ideal {}", last + 1, anatomy.ideal_passes)
        }
        None => format!(
            "{space} {kind} of `{name}`: {} sector(s), ideal {}",
            anatomy.sectors.len(),
            anatomy.ideal_sectors
        ),
    }
}

/// As in `0-3, 8`, or `1, 3, 5, ... 31`.
fn ranges(lanes: LaneMask) -> String {
    let lanes: Vec<usize> = lanes.iter().collect();
    if let [first, second, third, _, _, .., last] = lanes[..]
        && second - first > 1
        && lanes.windows(2).all(|pair| pair[1] - pair[0] == second - first)
    {
        return format!("{first}, {second}, {third}, ... {last}");
    }
    let run = |run: &[usize]| {
        if let [first, .., last] = run { format!("{first}-{last}") } else { run[0].to_string() }
    };
    lanes.chunk_by(|a, b| a + 1 == *b).map(run).collect::<Vec<_>>().join(", ")
}
