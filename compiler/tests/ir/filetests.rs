//! IR in, IR out. A file in `passes/` starts with `// passes: NAME, ...`, and shows its result below a dividing line.
//! To add one, write the part above the line and run the tests with `UPDATE_EXPECT=1`.

use std::path::Path;

use minicuda_compiler::ir::{self, Module};
use minicuda_compiler::passes::{self, Options, Pipeline};

const DIVIDER: &str = "\n// ======== becomes ========\n\n";

#[test]
fn passes_give_the_listings_in_their_files() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ir/passes");
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let input = text.split(DIVIDER).next().unwrap();
        let mut module = crate::module(input);
        let names = input.lines().next().unwrap().strip_prefix("// passes: ").unwrap();
        names.split(", ").for_each(|name| run(name, &mut module));
        assert_eq!(ir::verify(&module), [], "{}", path.display());
        let output = ir::print_bare(&module);
        let output = output.strip_prefix(".version 1\n\n").unwrap();
        expect_test::expect_file![path].assert_eq(&format!("{input}{DIVIDER}{output}"));
    }
}

fn run(name: &str, module: &mut Module) {
    match name {
        "O0" => passes::run(module, &Options { optimize: false, ..Options::default() }),
        "O2" => passes::run(module, &Options::default()),
        "uncalled" => passes::remove_uncalled_functions(module),
        _ => Pipeline::new(module, None).run(name.parse().unwrap()),
    }
}
