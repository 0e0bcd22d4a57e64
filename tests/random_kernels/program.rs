//! A random program: its launch, its fixed frame, and the tree of statements that shrinking prunes.
//!
//! Every function declares the same variables at its start, and a statement declares nothing outside its own
//! braces. So any statement can go anywhere, and any can be dropped.

use std::fmt::{self, Display, Formatter};

use minicuda_vgpu::{Dim3, LaunchConfig};

use crate::statements::{Context, Together};

const GLOBALS: &str = "\
struct Item { int key; float weight; short small[2]; bool flag; long long wide; };
struct Settings { int big; float scale; int table[4]; };
union Pun { unsigned long long whole; unsigned half[2]; short words[4]; signed char bytes[8]; };
__constant__ int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__shared__ int board[320], mine[320], counts[4];
__shared__ float tile[320], relay[320];
extern __shared__ unsigned tree[];
";

const PARAMETERS: &str = "const int *in, const float *fin, const double *din, const unsigned char *bytes, \
    const short *shorts,\n        const long long *longs, int *out, float *fout, double *dout, signed char *cout, \
    long long *lout,\n        float4 *vout, int *stream, int *totals, float *sums, int n, Settings settings";

/// `t` is the thread's place in its block, `b` the block's in the grid, and `T` and `N` count their threads.
const POSITION: &str = "\
    const int T = blockDim.x * blockDim.y * blockDim.z, N = T * gridDim.x * gridDim.y * gridDim.z;
    const int b = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;";

const SHARED_START: &str = "\
    for (int i = t; i < 320; i += T) board[i] = i * 7, mine[i] = -i, tile[i] = i, relay[i] = tree[i] = 1;
    for (int i = t; i < 4; i += T) counts[i] = 0;
    __syncthreads();";

/// The scalar variables, which start from `a` and `x`.
pub const SCALARS: &str = "\
    unsigned h = 1, w = a * 2654435761u; int v = a, k = t - 9; signed char sc = a; unsigned char uc = t; bool z = a & 2;
    short ss = a >> 3; unsigned short us = t * 999; long long ll = a * 77777LL; unsigned long long ul = ~ll;
    float f = x, e = t * 0.25f; double d = x * 0.1;";

const AGGREGATES: &str = "\
    int seen = 0, u0 = b, u1 = T, row[8] = {a, 1, t}; float acc[4] = {}; float4 quad = make_float4(x, 1, 2, t);
    Item item = {a, x, {1, 2}, true, t}, spare = item;";

const DIGEST: &str =
    "h + w + v * 3u + k * 5u + sc + uc * 7 + z + ss + us * 9 + (unsigned)(ll ^ ul >> 7) + u0 + u1 + seen";

#[derive(Clone)]
pub struct Statement(pub Vec<Part>);

#[derive(Clone)]
pub enum Part {
    Line(String),
    Body(Vec<Statement>),
}

#[derive(Clone)]
pub struct Program {
    pub seed: u64,
    pub launch: LaunchConfig,
    pub fmad: bool,
    functions: Vec<Statement>,
}

/// The state of generating one program.
pub struct Generator {
    pub rng: fastrand::Rng,
    /// Keep to what C++ defines, and to scalar variables, so that a host compiler can check the results.
    pub is_portable: bool,
    /// Each `goto` jumps into the middle of a loop.
    pub is_irreducible: bool,
    pub in_kernel: bool,
    /// The loop counters in scope, none of them negative or above 32, and whether a whole block shares each.
    pub counters: Vec<(String, bool)>,
    /// Which threads must call each device function together.
    pub helpers: Vec<Together>,
    /// How each output buffer is shared out among the threads.
    pub layouts: [u8; 6],
    /// How many more statements the function may have.
    pub budget: usize,
    names: usize,
}

impl Generator {
    pub fn new(seed: u64, is_portable: bool) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (layouts, is_irreducible) = (std::array::from_fn(|_| rng.u8(..)), rng.u8(..20) == 0);
        let (counters, helpers) = Default::default();
        Self {
            rng,
            is_portable,
            is_irreducible,
            in_kernel: false,
            counters,
            helpers,
            layouts,
            budget: 0,
            names: 0,
        }
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.rng.u32(..limit)
    }

    /// One of the alternatives in `choices`, which ` | ` separates.
    pub fn pick(&mut self, choices: &'static str) -> &'static str {
        self.rng.choice(choices.split(" | ").collect::<Vec<_>>()).unwrap()
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// At most 320 threads in a block and 2,000 in all.
    fn launch(&mut self) -> LaunchConfig {
        let blocks = [
            (1, 1, 1),
            (7, 1, 1),
            (32, 1, 1),
            (33, 1, 1),
            (64, 1, 1),
            (100, 1, 1),
            (128, 1, 1),
            (256, 1, 1),
            (161, 1, 1),
            (16, 16, 1),
            (8, 8, 1),
            (32, 4, 1),
            (16, 3, 1),
            (5, 7, 1),
            (1, 40, 1),
            (24, 2, 1),
            (4, 4, 4),
            (3, 5, 2),
            (8, 2, 3),
        ];
        let grids = [(1, 1, 1), (2, 1, 1), (3, 1, 1), (5, 1, 1), (2, 2, 1), (1, 3, 1), (2, 1, 3)];
        let mut choose = |shapes: &[(u32, u32, u32)]| {
            self.rng.choice(shapes).map(|&(x, y, z)| Dim3::new(x, y, z)).unwrap()
        };
        LaunchConfig { shared_bytes: 320 * 4, ..LaunchConfig::new(choose(&grids), choose(&blocks)) }
    }

    /// `t`, and `g`, which numbers the threads of the grid in some order.
    fn position(&mut self, launch: &LaunchConfig) -> String {
        let is_flat = launch.block.y * launch.block.z * launch.grid.y * launch.grid.z == 1;
        let numbers = match (is_flat, self.rng.bool()) {
            (true, _) => "t = threadIdx.x, g = blockIdx.x * blockDim.x + threadIdx.x",
            (false, true) => {
                "t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, g = b * T + t"
            }
            (false, false) => {
                "t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z),\n        \
                 g = ((blockIdx.z * blockDim.z + threadIdx.z) * gridDim.y * blockDim.y + blockIdx.y * blockDim.y \
                 + threadIdx.y)\n            * gridDim.x * blockDim.x + blockIdx.x * blockDim.x + threadIdx.x"
            }
        };
        format!("    {POSITION}\n    const int {numbers};")
    }

    fn helper(&mut self, launch: &LaunchConfig) -> Statement {
        let together = self
            .rng
            .choice([Together::Lane, Together::Lane, Together::whole_warp(), Together::Block])
            .unwrap();
        let signature = format!(
            "__device__ Item helper{}(int a, float x, const int *p, int *r, Item given)",
            self.helpers.len()
        );
        let start = format!(
            "{signature} {{\n{}\n    {SCALARS}\n    {AGGREGATES} spare = given;",
            self.position(launch)
        );
        self.budget = self.rng.usize(1..8);
        let body = self.body(&Context::function(together.clone()));
        self.helpers.push(together);
        Statement(vec![Part::Line(start), body, Part::Line(format!("    {}\n}}", self.exit()))])
    }

    fn kernel(&mut self, launch: &LaunchConfig) -> Statement {
        self.in_kernel = true;
        let start = format!(
            "__global__ void random_kernel({PARAMETERS}) {{\n{}\n    int a = in[g]; float x = fin[g];\n    \
             {SCALARS}\n    {AGGREGATES}\n    {SHARED_START}",
            self.position(launch)
        );
        self.budget = self.rng.usize(4..50);
        let body = self.body(&Context::function(Together::Block));
        Statement(vec![Part::Line(start), body, Part::Line(format!("    {}\n}}", self.exit()))])
    }

    /// A kernel with no shared memory, and one kind of statement. With plain ones the JIT may sweep it across its
    /// blocks. If it ends with an atomic, that may be deferred.
    fn small_kernel(&mut self, launch: &LaunchConfig, statement: fn(&mut Self) -> String) -> Statement {
        let start = format!("__global__ void random_kernel({PARAMETERS}) {{\n{}", self.position(launch));
        let mut body: Vec<_> = (0..self.rng.usize(1..5)).map(|_| Statement::line(statement(self))).collect();
        body.extend((self.below(3) == 0).then(|| Statement::line(self.last_update())));
        Statement(vec![Part::Line(start), Part::Body(body), Part::Line("}".to_owned())])
    }

    /// Makes the variables visible in the results, and returns.
    pub fn exit(&mut self) -> String {
        if !self.in_kernel {
            return format!("{{ *r ^= {DIGEST}; item.weight += f + e; return item; }}");
        }

        format!(
            "{{ {} ^= {DIGEST}; {} = f + acc[1]; {} = d + e; {} += item.wide + spare.key + row[2]; return; }}",
            self.cell(0, "0"),
            self.cell(1, "0"),
            self.cell(2, "0"),
            self.cell(4, "0"),
        )
    }
}

impl Program {
    pub fn generate(seed: u64) -> Self {
        let mut generator = Generator::new(seed, false);
        let launch = generator.launch();
        type Writer = fn(&mut Generator) -> String;
        let small: Option<(_, Writer)> = match generator.below(24) {
            0 | 1 => Some((launch, Generator::plain_statement)),
            2 | 3 => Some((generator.launch_with_interior(), Generator::stencil_statement)),
            4 => Some((LaunchConfig::new(5, 128 + 32 * generator.below(4)), Generator::stride_statement)),
            _ => None,
        };
        if let Some((launch, statement)) = small {
            let launch = LaunchConfig { shared_bytes: 0, ..launch };
            return Self {
                seed,
                launch,
                fmad: true,
                functions: vec![generator.small_kernel(&launch, statement)],
            };
        }
        let mut functions: Vec<_> = (0..generator.below(4)).map(|_| generator.helper(&launch)).collect();
        functions.push(generator.kernel(&launch));
        Self { seed, launch, fmad: generator.below(4) != 0, functions }
    }

    /// The bytes of `n` and of `settings`. Adding a thread's index to `big` wraps in the middle of a warp.
    pub fn scalars(&self) -> Vec<Vec<u8>> {
        let n = fastrand::Rng::with_seed(self.seed)
            .i32(1..=self.launch.grid.count() as i32 * self.launch.block.count() as i32 * 3);
        let settings = [i32::MAX - 20, 1.5f32.to_bits() as i32, 3, -1, 40, 0];
        vec![n.to_le_bytes().into(), settings.into_iter().flat_map(i32::to_le_bytes).collect()]
    }

    /// The program without the statement that comes `index`th in the text, if there are that many.
    pub fn without_statement(&self, mut index: usize) -> Option<Self> {
        let mut smaller = self.clone();
        smaller.functions.iter_mut().any(|function| function.remove(&mut index)).then_some(smaller)
    }
}

impl Statement {
    pub fn line(text: String) -> Self {
        Self(vec![Part::Line(text)])
    }

    fn remove(&mut self, skip: &mut usize) -> bool {
        for part in &mut self.0 {
            let Part::Body(body) = part else { continue };
            for index in 0..body.len() {
                if *skip == 0 {
                    body.remove(index);
                    return true;
                }
                *skip -= 1;
                if body[index].remove(skip) {
                    return true;
                }
            }
        }
        false
    }

    fn write(&self, f: &mut Formatter<'_>, indent: usize) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Line(text) => writeln!(f, "{:indent$}{text}", ""),
            Part::Body(body) => body.iter().try_for_each(|statement| statement.write(f, indent + 4)),
        })
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (LaunchConfig { grid, block, .. }, fmad) = (&self.launch, self.fmad);
        write!(f, "// grid {grid}, block {block}, fmad {fmad}\n{GLOBALS}")?;
        self.functions.iter().try_for_each(|function| function.write(f, 0))
    }
}
