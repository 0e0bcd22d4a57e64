//! The IR as JSON, so that a pass in any language needs no parser. The shape is that of a [`Listing`].

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashSet;
use serde::ser::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::listing::{Listing, Routine};
use super::{Const, Module, Parsed, Type};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, SourceFile, Sources, Span};

pub fn print_json(module: &Module) -> String {
    serde_json::to_string_pretty(&Listing::of(module)).expect("all keys are strings") + "\n"
}

/// Reads and verifies `json`, the contents of the file `name`.
pub fn parse_json(name: &str, json: &str) -> Parsed {
    match serde_json::from_str::<Listing>(json) {
        Ok(mut listing) => {
            listing.functions.iter_mut().for_each(forget_lost_meetings);
            super::parse(&format!("{name}, as .simt"), &listing.to_string())
        }
        Err(error) => {
            let (line, column) = (error.line() as u32, error.column().max(1) as u32);
            let problem = error.to_string();
            let message =
                format!("this is not IR as JSON: {}", problem.split(" at line").next().unwrap_or(""));
            let error =
                Diagnostic::error("ir-syntax", Span { file: FileId(0), line, column, len: 1 }, message);
            let file = SourceFile { name: name.into(), text: Some(json.into()), builtin: false };
            Parsed { sources: Sources::from_iter([file]), diagnostics: vec![error], ..Parsed::default() }
        }
    }
}

/// A reconvergence point is only a hint, so a pass that deletes a block need not look for mentions of it.
fn forget_lost_meetings(routine: &mut Routine) {
    let labels: FxHashSet<_> = routine.blocks.iter().map(|block| block.label.clone()).collect();
    routine.lines_mut().for_each(|line| _ = line.reconverge.take_if(|label| !labels.contains(label)));
}

/// An operand. In JSON a constant is a number or a boolean where it can be, and anything else is its text.
pub struct Arg {
    pub text: String,
    /// If it is a constant whose type the instruction implies.
    pub constant: Option<Const>,
}

impl Display for Arg {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Serialize for Arg {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Some languages would read -0.0 as the integer 0.
        let float = || self.text.parse::<f64>().ok().filter(|it| it.is_finite() && self.text != "-0.0");
        match self.constant {
            Some(Const { ty: Type::Pred, bits }) => serializer.serialize_bool(bits != 0),
            Some(value @ Const { ty: Type::I32 | Type::I64, .. }) => serializer.serialize_i64(value.signed()),
            Some(Const { ty: Type::F32 | Type::F64, .. }) if let Some(float) = float() => {
                serializer.serialize_f64(float)
            }
            _ => serializer.serialize_str(&self.text),
        }
    }
}

impl<'de> Deserialize<'de> for Arg {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            value @ (Value::Number(_) | Value::Bool(_)) => value.to_string(),
            other => return Err(de::Error::custom(format!("`{other}` is not an operand"))),
        };
        Ok(Arg { text, constant: None })
    }
}

/// Keeps each item of a list on one line, so that the JSON reads like the text.
pub fn one_per_line<S: Serializer>(items: &[impl Serialize], serializer: S) -> Result<S::Ok, S::Error> {
    let lines: Result<Vec<_>, _> = items.iter().map(serde_json::value::to_raw_value).collect();
    lines.map_err(S::Error::custom)?.serialize(serializer)
}
