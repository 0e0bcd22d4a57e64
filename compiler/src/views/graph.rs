//! The control-flow graph in Graphviz's language, for `dot -Tsvg`.
//!
//! A branch that may split a warp is red, and a dashed line leads from it to where its lanes meet again.

use crate::ir::listing::{Line, Listing, Routine, Section};

pub fn graphviz(listing: &Listing) -> String {
    let functions: String = listing.functions.iter().enumerate().map(function).collect();
    format!("digraph cfg {{\n    node [shape=box, fontname=monospace, fontsize=10];\n{functions}}}\n")
}

fn function((number, routine): (usize, &Routine)) -> String {
    let mut lines = vec![format!("label=\"{}\";", escape(&routine.header()))];
    for block in &routine.blocks {
        let node = |label: &str| format!("f{number}_{label}");
        let end = block.insts.last().expect("a block has a terminator");
        let colour = if end.op == "bra" && end.labels.len() == 2 { ", color=red" } else { "" };
        let (from, text) = (node(&block.label), contents(block));
        lines.push(format!("{from} [label=\"{text}\"{colour}];"));
        for (to, answer) in end.labels.iter().zip([true, false]) {
            let style =
                if end.args.is_empty() { String::new() } else { format!(" [label={answer}{colour}]") };
            lines.push(format!("{from} -> {}{style};", node(to)));
        }
        let meeting =
            |to: &String| format!("{from} -> {} [style=dashed, color=gray, constraint=false];", node(to));
        lines.extend(end.reconverge.as_ref().map(meeting));
    }
    let body: String = lines.iter().map(|line| format!("        {line}\n")).collect();
    format!("    subgraph cluster_{number} {{\n{body}    }}\n")
}

/// In a label, `\l` ends a line that is flush left, and a backslash before a line break continues the string.
fn contents(block: &Section) -> String {
    let rows = |line: &Line| {
        let note = line.note.as_ref().map(|note| format!("  // {note}")).unwrap_or_default();
        line.source.as_ref().map(|source| format!("// {source}")).into_iter().chain([format!("{line}{note}")])
    };
    let rows: String =
        block.insts.iter().flat_map(rows).map(|row| format!("\\\n  {}\\l", escape(&row))).collect();
    format!("{}:\\l{rows}", block.label)
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
