//! Small kernels in the shapes that the JIT has code of its own for, which the general generator would seldom hit.

use minicuda_vgpu::{Dim3, LaunchConfig};

use crate::program::Generator;

impl Generator {
    /// A grid with blocks that are not at its edge. It too has at most 2,000 threads.
    pub fn launch_with_interior(&mut self) -> LaunchConfig {
        let shapes = [
            ((9, 1, 1), (161, 1, 1)),
            ((15, 1, 1), (128, 1, 1)),
            ((8, 2, 1), (16, 4, 1)),
            ((8, 8, 1), (8, 2, 1)),
            ((10, 9, 1), (16, 1, 1)),
            ((2, 11, 1), (32, 2, 1)),
            ((9, 8, 1), (5, 3, 1)),
            ((1, 1, 8), (8, 4, 4)),
        ];
        let ((x, y, z), block) = self.rng.choice(shapes).unwrap();
        LaunchConfig::new(Dim3::new(x, y, z), Dim3::new(block.0, block.1, block.2))
    }

    /// Adds up some neighbours, each kept inside the picture in one of the usual ways.
    pub fn stencil_statement(&mut self) -> String {
        let (ty, short) = (self.pick("int | int | unsigned | long long"), self.pick("0 | 0 | 1 | 5"));
        let start = format!(
            "{ty} x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, \
             W = gridDim.x * blockDim.x - {short}, H = gridDim.y * blockDim.y;"
        );
        let terms: Vec<String> = (0..self.rng.usize(1..5)).map(|_| self.neighbour()).collect();
        let sum = format!("sum = sum * 3 + {};", terms.join(" + "));
        let repeat =
            self.pick("int j = 1; | for (int j = -2; j <= 2; j++) | for (int j = 0; j < (n & 63); j++)");
        let cell = self.cell(0, "3");
        format!("{{ {start} unsigned sum = 0; {repeat} {sum} if (x < W) {cell} += sum; }}")
    }

    fn neighbour(&mut self) -> String {
        let (column, row) = (self.inside("x", "W"), self.inside("y", "H"));
        let element = format!("(unsigned){}[{row} * W + {column}]", self.pick("in | bytes | shorts"));
        match self.below(3) {
            0 => {
                format!("(x {} && y + j < H ? {element} : 7)", self.pick("> 0 | + 9 < W | >= 20 | != W - 1"))
            }
            _ => element,
        }
    }

    fn inside(&mut self, index: &str, size: &str) -> String {
        let near = format!("({index} + {})", self.pick("j | 1 | -1 | 0 | -8 | 17 | -j"));
        match self.below(4) {
            0 => format!("min(max((int){near}, 0), (int){size} - 1)"),
            1 => format!("(({near} + 64 * {size}) % {size})"),
            2 => format!("min((unsigned){near}, (unsigned){size} - 1)"),
            _ => format!("({near} < 0 ? 0 : {near} >= {size} ? {size} - 1 : {near})"),
        }
    }

    /// A loop with a long stride and limit, which the JIT may take a block through together.
    pub fn stride_statement(&mut self) -> String {
        let (ty, first) = (self.pick("int | unsigned | size_t | long long"), self.pick("g | g | g + 77 | t"));
        let (limit, stride) = (self.pick("262144 | 300100 | 360000"), self.pick("32768 | 50000 | 60001"));
        let step = match self.below(6) {
            0 => format!("{} += fin[i & 4095];", self.cell(1, "i & 3")),
            1 => "atomicAdd(&totals[i & 7], in[g]);".to_owned(),
            2 => "if (in[i & 4095] > 0) last = i;".to_owned(),
            3 => "if (bytes[i & 4095] < 9) break;".to_owned(),
            4 => "for (int j = 0; j < (in[g] & 3); j++) sum += fin[j + t];".to_owned(),
            _ => "if (bytes[i & 4095] < 99) continue;".to_owned(),
        };
        let (before, after) = (
            self.pick("; | ; | ; | __syncthreads(); | if (g == 5) return;"),
            self.pick("; | ; | __syncthreads(); | last += i;"),
        );
        let (sum, last) = (self.cell(1, "0"), self.cell(0, "1"));
        format!(
            "{{ float sum = 1; int last = 0; {ty} i = {first}; {before} \
             for (; i < {limit}; i += {stride}) {{ {step} sum = sum * 0.5f + fin[i % 8000]; }} \
             {after} {sum} += sum; {last} ^= last; }}"
        )
    }
}
