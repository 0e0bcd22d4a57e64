//! Explaining a name that is not declared: a typo, a declaration that comes too late, or host code.

use super::Sema;
use super::names::Symbol;
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{Path, Segment};
use crate::syntax::parser::unsupported;
use crate::syntax::scopes::{ANYWHERE, NameKind, ScopeId};

/// Misspelt keywords reach the type checker as names.
const KEYWORDS: &str = "int float double char bool void long short unsigned const volatile static extern struct \
    return break continue while for else switch true false nullptr sizeof auto constexpr __global__ __device__ \
    __shared__ __constant__ __managed__ __restrict__ __host__";

const HOST_FUNCTIONS: &str = "rand srand time exit abort scanf puts putchar fprintf sprintf snprintf fopen fflush \
    cout cerr cin endl calloc realloc qsort strlen strcpy strcmp gettimeofday sleep usleep";

const HOST_LIBRARY: &str = "vector string map unordered_map set unordered_set list deque queue stack \
    priority_queue cout cerr cin endl sort unique_ptr shared_ptr function chrono thread mutex mt19937 rand";

/// The headers that declare parts of CUDA, by the start of their names.
const HEADERS: [(&str, &str); 12] = [
    ("cooperative_groups", "cooperative_groups.h"),
    ("this_thread_block", "cooperative_groups.h"),
    ("thread_block", "cooperative_groups.h"),
    ("nvcuda", "mma.h"),
    ("wmma", "mma.h"),
    ("thrust", "thrust/device_vector.h"),
    ("curand", "curand_kernel.h"),
    ("__half", "cuda_fp16.h"),
    ("__float2half", "cuda_fp16.h"),
    ("__nv_bfloat", "cuda_bf16.h"),
    ("__float2bfloat", "cuda_bf16.h"),
    ("cuComplex", "cuComplex.h"),
];

/// The parts of CUDA that device code lacks, by the start of their names.
const UNSUPPORTED: [(&str, &str); 7] = [
    ("cudaGraphConditional", "conditional graph nodes"),
    ("cudaGraphSetConditional", "conditional graph nodes"),
    ("curandStateSobol", "quasi-random generators"),
    ("curandStateScrambledSobol", "quasi-random generators"),
    ("curandDirectionVectors", "quasi-random generators"),
    ("curandStateMtgp", "the MTGP32 generator"),
    ("__cluster", "clusters of blocks"),
];

/// Comparing two names takes the product of their lengths.
const LONGEST_COMPARED: usize = 100;
/// Each suggestion looks at every name in sight, and errors beyond this many are hardly ever shown.
const MOST_SUGGESTIONS: usize = 100;

/// The candidate most like `name`, if one is close enough to be a slip of the fingers.
pub fn closest<'n>(name: &str, candidates: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    if name.len() > LONGEST_COMPARED {
        return None;
    }
    let lower = name.to_lowercase();
    let distance = |other: &str| strsim::damerau_levenshtein(&lower, &other.to_lowercase());
    let limit = (name.len() / 3).min(3);
    let plausible = candidates.filter(|other| *other != name && other.len().abs_diff(name.len()) <= limit);
    let best = plausible.map(|other| (distance(other), other)).min();
    best.filter(|&(distance, _)| distance <= limit).map(|(_, other)| other)
}

impl<'a> Sema<'a> {
    /// Reports that `segment`, a part of `path`, is not declared in `within` or, without that, here.
    pub(super) fn report_unknown(&mut self, path: &Path<'a>, segment: &Segment<'a>, within: Option<ScopeId>) {
        if self.context.trial.is_some() || self.diagnostics.len() > MOST_SUGGESTIONS {
            // Nobody may ever read it, so spare the search for a suggestion.
            self.report(
                self.explain_library(path, segment).unwrap_or_else(|| self.undeclared(segment, within)),
            );
        } else if self.forgiven.insert(segment.name) || self.context.frame.is_none() {
            let error = self.declared_later(segment, within).or_else(|| self.explain_library(path, segment));
            self.report(error.unwrap_or_else(|| self.suggest(segment, within)));
        }
    }

    fn undeclared(&self, segment: &Segment<'a>, within: Option<ScopeId>) -> Diagnostic {
        let prefix = within.map_or("", |scope| self.scopes.table[scope].prefix);
        Diagnostic::error("unknown-name", segment.span, format!("`{prefix}{}` is not declared", segment.name))
    }

    fn suggest(&self, segment: &Segment<'a>, within: Option<ScopeId>) -> Diagnostic {
        let scopes: Vec<ScopeId> = match within {
            Some(scope) => vec![scope],
            None => self.scopes.chain(self.context.scope).collect(),
        };
        let names = scopes.iter().flat_map(|&scope| self.scopes.names(scope));
        let visible = names.filter(|(name, bindings)| {
            bindings[0].position <= segment.position && !name.starts_with("__mc_")
        });
        let keywords = KEYWORDS.split_whitespace().filter(|_| within.is_none());
        let help = match closest(segment.name, visible.map(|(name, _)| name).chain(keywords)) {
            Some(name) => format!("did you mean `{name}`?"),
            None if within.is_some() => {
                "check the spelling; device code has only part of the host's libraries".to_owned()
            }
            None => "declare it before this line, in this block or one around it, or pass it as a parameter"
                .to_owned(),
        };
        self.undeclared(segment, within).with_help(help)
    }

    fn declared_later(&self, segment: &Segment<'a>, within: Option<ScopeId>) -> Option<Diagnostic> {
        let later =
            *self.scopes.find(within.unwrap_or(self.context.scope), segment.name, ANYWHERE).first()?;
        let Symbol::Lazy(item, name) = self.symbols[later.symbol?] else { return None };
        let declared = self.items[item].item.names.iter().find(|declared| declared.path.last.name == name)?;
        let help = match later.kind {
            NameKind::Function => "move the function above this one, or declare its prototype there",
            _ => "move its declaration above this line",
        };
        let error = Diagnostic::error(
            "unknown-name",
            segment.span,
            format!("`{name}` is used before it is declared"),
        );
        Some(error.with_related(declared.path.span, "declared here").with_help(help))
            .filter(|_| later.position > segment.position)
    }

    fn explain_library(&self, path: &Path<'a>, segment: &Segment<'a>) -> Option<Diagnostic> {
        let name = segment.name;
        let is_in = |list: &str| list.split_whitespace().any(|word| word == name);
        if let Some((_, features)) = UNSUPPORTED.iter().find(|(start, _)| name.starts_with(start)) {
            return Some(unsupported(path.span, &format!("{features} (`{name}`)")));
        } else if let Some((_, header)) = HEADERS.iter().find(|(start, _)| name.starts_with(start)) {
            let error = Diagnostic::error("unknown-name", segment.span, format!("`{name}` is not declared"));
            return Some(error.with_help(format!(
                "is `#include <{header}>` missing? If not, minicuda may lack this part of it"
            )));
        }
        let help = match name {
            "cout" | "cerr" | "endl" | "puts" | "putchar" | "fprintf" => "print with `printf` instead",
            "rand" | "srand" | "mt19937" => "make the random numbers on the host and copy them to the device",
            "exit" | "abort" => "use `return` to end the thread, or `assert` to fail the launch",
            _ if is_in(HOST_LIBRARY) => "use a fixed-size array, or a pointer to memory from `cudaMalloc`",
            _ => "call it from host code, before or after the launch",
        };
        let is_std = path.qualifiers.first().is_some_and(|first| first.name == "std");
        let is_runtime = name.strip_prefix("cuda").is_some_and(|rest| rest.starts_with(char::is_uppercase));
        let is_host = is_runtime
            || is_in(HOST_FUNCTIONS)
            || (is_in(HOST_LIBRARY) && (is_std || segment.args.is_some()));
        let message = format!(
            "`{}{name}` is host code, so device code cannot use it",
            if is_std { "std::" } else { "" }
        );
        is_host.then(|| Diagnostic::error("host-only", path.span, message).with_help(help))
    }
}
