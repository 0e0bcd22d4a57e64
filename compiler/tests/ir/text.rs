//! Printing, parsing and verifying.

use expect_test::expect;
use minicuda_compiler::ir::{self, BlockId, FuncId, Loc, Module, Operand, Value};
use minicuda_compiler::passes::{self, Options};

use crate::module;

const EVERYTHING: &str = include_str!("everything.simt");

#[test]
fn a_listing_prints_as_it_was_read() {
    expect_test::expect_file!["everything.simt"].assert_eq(&ir::print(&module(EVERYTHING)));
}

#[test]
fn locations_and_quoted_lines_lead_back_to_the_source() {
    let module = module(EVERYTHING);
    let loc = module.functions[FuncId(1)].insts().nth(1).unwrap().loc;
    let chain: Vec<_> =
        module.inlining_chain(loc).map(|span| (&module.sources[span.file].name[..], span.line)).collect();
    assert_eq!(chain, [("device/math.h", 40), ("my file.cu", 12)]);
    let span = module.user_span(loc);
    assert_eq!(module.sources[span.file].line(span.line), Some("    int i = abs(threadIdx.x); // é | x"));
}

#[test]
fn hand_written_ir_is_located_at_its_own_lines_through_inlining() {
    let mut module = module(
        ".version 1\n.func f() {\nstart:\n  trap\n  ret\n}\n.kernel k() {\nstart:\n  call f\n  ret\n}",
    );
    passes::run(&mut module, &Options::default());
    let loc = module.functions[FuncId(1)].insts().next().unwrap().loc;
    assert_eq!(
        module.inlining_chain(loc).map(|span| (span.line, span.column)).collect::<Vec<_>>(),
        [(4, 3), (9, 3)]
    );
    assert_eq!(ir::print(&crate::module(&ir::print(&module))), ir::print(&module));
}

#[test]
fn an_element_of_a_buffer_may_have_any_size_below_4_gib() {
    let kernel = |element| format!(".version 1\n.kernel k({element}* %p) {{\nbb0:\n  ret\n}}");
    module(&kernel("s8[33554432]"));
    assert_eq!(errors(&kernel("s32[1073741824]")), "2:1 a buffer's count is out of range\n");
}

fn errors(text: &str) -> String {
    let parsed = ir::parse("bad.simt", text);
    assert!(parsed.module.is_none(), "{text}");
    let lines =
        parsed.diagnostics.iter().map(|d| format!("{}:{} {}\n", d.span.line, d.span.column, d.message));
    lines.collect()
}

#[test]
fn mistakes_in_a_body_are_named_at_their_line() {
    let bodies = [
        "%x = sqrt.s32 %n; %y = add.s32 %n 1; %z = add.s32 %n, 1.5; ret",
        "%x = add.s32 %n, 4294967296; st.s32 [$g], %n; st.s32 [&s], %n; call g; bra bb9",
        "%x = add.s32 %y, 1; ret",
        "%n = clock; add.s32 %n, 1; ret; trap",
        "trap; %x = phi.i32 [bb0: 0]; bb1:; bb1:; ret",
        "%x = add.s32 %n; %y = add.f32 %n, 1.0; @true trap; call k, %n; %z = printf [null], f32 1.0; ret %n",
        "bra %n, bb1, bb1; bb1:; ret",
        "bra bb0; bb1:; ret",
        "bra true, bb1, bb2; bb1:; bra bb2; bb2:; %x = phi.i32 [bb0: 0]; ret",
        "%y = add.s32 %y, 1; bra true, bb1, bb2; bb1:; %x = clock; bra bb2; bb2:; bar.warp.sync %x; ret",
    ];
    let report = |body: &str| {
        errors(&format!(".version 1\n.kernel k(s32 %n) {{\nbb0:\n{}\n}}", body.replace("; ", "\n")))
    };
    expect![[r#"
        4:6 there is no instruction `sqrt.s32`
        5:17 expected `,`, found `1`
        6:18 expected an operand of type i32, found `1.5`

        4:18 expected an operand of type i32, found `4294967296`
        5:10 there is no global `$g`
        6:9 no `.local` line above declares `&s`
        7:6 there is no function `g`
        8:5 there is no block `bb9`

        4:14 `%y` is never defined

        4:1 `%n` is defined twice: give each new value a new name
        5:1 `add.s32` has 1 result(s), but this line names 0
        7:1 a block starts with a label, such as `bb1:`

        3:1 this block must end with `bra` or `ret`
        5:1 a block's phis come before its other instructions
        6:1 this block must end with `bra` or `ret`
        7:1 two blocks are labelled `bb1`

        4:1 `add.s32` takes 2 operand(s), not 1
        5:1 `add.f32` needs type f32, but `%n` has type i32
        6:1 only loads, stores and atomics can have a guard
        7:1 a kernel cannot be called
        8:1 the arguments of `printf` are promoted as in C: convert pred to i32, and f32 to f64
        9:1 `ret` has an operand exactly if the function has a result

        4:1 a branch needs type pred, but `%n` has type i32
        4:1 a branch needs two different targets

        4:1 nothing may jump to a function's first block
        6:1 nothing leads to the block that ends here: delete it

        8:1 a phi needs exactly one entry for each block that jumps to its own

        4:1 `%y` is not defined on every path to this use
        10:1 `%x` is not defined on every path to this use
    "#]]
    .assert_eq(&bodies.map(report).join("\n"));
}

#[test]
fn mistakes_in_declarations_are_named_at_their_line() {
    let declarations = [
        ".shared $a size 4 align 3 = {00}\n.const managed $a size 2 align 1 = \"abc\" reloc 0 $a\n.param $p size 1 align 1",
        ".global $a size 8 align 8 = \"\\q\"\n.global $b size -1 align 1\n.file 0 \"a\"\n.file 0 \"b\"\nret\n.kernel k() {",
        ".func f(struct size 4 align 4 %s) {\nbb0:\nret\n}\n.kernel f() returns i32 {\nbb0:\nret 0\n}\n.func g() {\n}",
        ".kernel k(struct size 4294967295 align 4 %s) {\nbb0:\nret\n}",
        ".kernel k() { #7/1:1+1\nbb0:\nret\n}",
    ];
    let reports = declarations.map(|text| errors(&format!(".version 1\n{text}")));
    expect![[r#"
        2:1 `a` is in shared memory, which has no initial value
        2:1 the alignment 3 is not a power of two up to 65536
        3:1 `a` is the name of two globals
        3:1 `a` is managed, so it must be `.global`
        3:1 `a` is smaller than its initial value
        3:1 `a` has a relocation beyond its end
        4:1 `p` must be `.global`, `.const` or `.shared`

        2:29 the escapes are `\n`, `\"`, `\\`, and `\` with two hexadecimal digits
        3:17 expected a number in range, found `-1`
        5:1 file 0 is declared twice
        6:1 expected `.kernel`, `.func`, `.global`, `.const`, `.shared` or `.file`, found `ret`
        7:1 this function has no closing `}`

        2:1 only a kernel can take a struct by value
        6:1 two functions are named `f`
        6:1 a kernel cannot return a value
        10:1 a function needs at least one block

        2:1 the parameters and local variables of `k` do not fit in any thread

        2:15 a location is `#LINE:COLUMN+LENGTH`, in file 0 or after another `.file`'s `NUMBER/`
        1:1 IR text starts with the line `.version 1`
        1:1 IR text starts with the line `.version 1`
    "#]]
    .assert_eq(&(reports.join("\n") + &errors(".version 2") + &errors("")));
}

#[test]
fn mistakes_in_hints_are_named_at_their_line() {
    let report =
        |hint| errors(&format!(".version 1\n.file 0 \"a\"\n.kernel k() {{\nbb0:\nret #1:1+1 {hint}\n}}"));
    expect![[r#"
        5:19 expected a positive number in range, found `0`
        5:15 only code inlined from a `builtin` file is `in` a function
        5:12 expected the end of the line, found `often`
    "#]]
    .assert_eq(&["unroll 0", "in sinf", "often"].map(report).concat());
}

#[test]
fn indices_out_of_range_are_reported() {
    let damages: [fn(&mut Module); 6] = [
        |module| module.functions[FuncId(1)].blocks[BlockId(0)].insts[1].args[0] = Operand::Value(Value(999)),
        |module| module.functions[FuncId(1)].blocks[BlockId(0)].terminator.successors_mut()[0] = BlockId(999),
        |module| module.functions[FuncId(1)].loc = Loc(9999),
        |module| module.locations[Loc(0)].inlined_at = Some(Loc(0)),
        |module| module.locations[Loc(0)].inlined_at = Some(Loc(9999)),
        |module| module.globals = Default::default(),
    ];
    for damage in damages {
        let mut module = module(EVERYTHING);
        damage(&mut module);
        assert_ne!(ir::verify(&module), []);
    }
}

/// Whatever is done to the text, it gets a diagnostic, or it survives the passes and the printer.
#[test]
fn damaged_text_never_panics() {
    let mut rng = fastrand::Rng::with_seed(1);
    let words: Vec<&str> =
        EVERYTHING.split_inclusive([' ', '\n', '.', ',']).filter(|word| *word != " ").collect();
    let mut accepted = 0;
    for _ in 0..5000 {
        let mut damaged = words.clone();
        damaged[rng.usize(..words.len())] = if rng.bool() { words[rng.usize(..words.len())] } else { "" };
        let parsed = ir::parse("damaged.simt", &damaged.concat().replace(',', ", "));
        assert_eq!(parsed.module.is_some(), parsed.diagnostics.is_empty());
        if let Some(mut module) = parsed.module {
            passes::run(&mut module, &Options::default());
            let text = ir::print(&module);
            assert_eq!(ir::print(&crate::module(&text)), text);
            accepted += 1;
        }
    }
    assert!(accepted > 100);
}
