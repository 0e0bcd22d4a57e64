//! The examples at the end of each command's `--help`.

pub const MINICUDA: &str = "\
Examples:
  minicuda run program.cu -- 1000      run a CUDA program, with an argument
  minicuda check program.cu            find its races and overruns
  minicuda profile program.cu          see why it would be slow on a GPU
  minicuda learn init course           start the exercises

Exit status: the program's own; 1 after an error that minicuda reports; 2 for a wrong command line;
124 after --timeout.";

pub const RUN: &str = "\
Examples:
  minicuda run main.cu util.cpp -I include -DN=64 -- input.txt
  minicuda run saxpy.cu --launch 'saxpy<<<1, 4>>>(4, 2.0, iota(4), ones(4))' --save y=y.npy
  minicuda run main.cu --device t4 --timeout 10";

pub const CHECK: &str = "\
Examples:
  minicuda check main.cu
  minicuda check main.cu --deny leak --exact --message-format json";

pub const PROFILE: &str = "\
Examples:
  minicuda profile main.cu
  minicuda profile main.cu --device h100 --kernel transpose --json out.json";

pub const TRACE: &str = "\
Examples:
  minicuda trace main.cu --show sum
  minicuda trace main.cu --kernel reduce --block 3 --warp 1";

pub const LAB: &str = "\
Examples:
  minicuda lab main.cu
  minicuda lab main.cu --check --watch -o page.html";

pub const DEVICES: &str = "\
Examples:
  minicuda devices
  minicuda devices a100 > mine.toml    then edit it, and use --device mine.toml";

pub const OCCUPANCY: &str = "\
Examples:
  minicuda occupancy --block 256 --registers 64
  minicuda occupancy --block 128 --shared 16384 --device t4 --json";

pub const IR: &str = "\
Examples:
  minicuda ir main.cu --kernel reduce --uniformity
  minicuda ir main.cu --emit cfg | dot -Tsvg > cfg.svg
  minicuda ir main.cu --passes 'inline,exec:./my_pass.py' --diff --validate";

pub const LEARN: &str = "\
Examples:
  minicuda learn init course && cd course && minicuda learn watch
  minicuda learn grade kernels submissions --csv marks.csv";

pub const TOOLKIT: &str = "\
Examples:
  minicuda toolkit ~/cuda && . ~/cuda/env.sh && make";

pub const COMPLETIONS: &str = "\
Examples:
  source <(minicuda completions bash)
  minicuda completions zsh > \"${fpath[1]}/_minicuda\"
  minicuda completions fish > ~/.config/fish/completions/minicuda.fish";
