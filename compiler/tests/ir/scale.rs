//! Functions far larger than anyone writes, and call graphs that inlining cannot flatten.

use minicuda_compiler::ir::{self, FuncId, Module, Op};
use minicuda_compiler::passes::{self, InlineError, Options};

const SIZE: usize = 5000;

fn optimised(body: &str) -> Module {
    let start = ".kernel k(s32* %out, s32 %n) {\n.local &x size 4 align 4\nentry:\nst.s32 [&x], %n\nbra b0";
    let end = format!("b{SIZE}:\n%last = ld.s32 [&x]\nst.s32 [%out], %last\nret\n}}");
    let step = |i: usize| body.replace("NEXT", &(i + 1).to_string()).replace('N', &i.to_string());
    let mut module =
        crate::module(&format!(".version 1\n{start}\n{}{end}", (0..SIZE).map(step).collect::<String>()));
    passes::run(&mut module, &Options::default());
    assert_eq!(ir::verify(&module), []);
    module
}

#[test]
fn a_long_run_of_ifs_becomes_one_block() {
    let module = optimised(
        "bN:\n%vN = ld.s32 [&x]\n%pN = setp.eq.s32 %vN, N\nbra %pN, tN, bNEXT\n\
         tN:\n%wN = xor.s32 %vN, %n\nst.s32 [&x], %wN\nbra bNEXT\n",
    );
    assert_eq!(module.functions[FuncId(0)].blocks.len(), 1);
}

#[test]
fn a_deep_dominator_tree_needs_no_deep_stack() {
    let module = optimised(&format!(
        "bN:\n%vN = atom.add.s32 [%out], 1\nst.s32 [&x], %vN\n%pN = setp.eq.s32 %vN, N\nbra %pN, b{SIZE}, tN\n\
         tN:\nbra bNEXT\n"
    ));
    assert!(module.functions[FuncId(0)].slots.is_empty());
}

/// `f0` calls `f1` twice, which calls `f2` twice, and so on. The last function holds `leaf`.
fn call_tree(depth: usize, leaf: &str) -> Module {
    let level = |i: usize| format!(".func f{i}() {{\nbb0:\ncall f{0}\ncall f{0}\nret\n}}\n", i + 1);
    let levels: String = (0..depth).map(level).collect();
    crate::module(&format!(".version 1\n{levels}.func f{depth}() {{\nbb0:\n{leaf}\nret\n}}"))
}

#[test]
fn inlining_for_the_jit_leaves_no_call_or_says_why() {
    let flat = passes::inline_calls(&call_tree(3, "trap"), FuncId(0)).unwrap();
    assert_eq!(flat.insts().map(|inst| inst.op).collect::<Vec<_>>(), [Op::Trap; 8]);
    assert_eq!(
        passes::inline_calls(&call_tree(3, "call f1"), FuncId(0)),
        Err(InlineError::Recursive(FuncId(1)))
    );
    assert_eq!(passes::inline_calls(&call_tree(80, "trap"), FuncId(0)), Err(InlineError::TooLarge));
}

#[test]
fn the_optimiser_stops_inlining_before_a_call_tree_explodes() {
    let mut module = call_tree(30, "trap");
    passes::run(&mut module, &Options::default());
    assert!(module.functions.values().all(|func| func.insts().count() <= 40_000));
}

#[test]
fn the_optimiser_stops_inlining_before_a_long_chain_of_calls_explodes() {
    let link = |i: usize| format!(".func f{i}() {{\nbb0:\ncall f{}\nret\n}}\n", i + 1);
    let links: String = (0..SIZE).map(link).collect();
    let mut module = crate::module(&format!(".version 1\n{links}.func f{SIZE}() {{\nbb0:\ntrap\nret\n}}"));
    passes::run(&mut module, &Options::default());
    assert!(module.locations.len() < 2_100_000);
    assert_eq!(passes::inline_calls(&module, FuncId(0)), Err(InlineError::TooLarge));
}
