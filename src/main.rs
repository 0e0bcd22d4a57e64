//! The `minicuda` command.

fn main() {}
