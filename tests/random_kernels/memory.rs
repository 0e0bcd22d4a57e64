//! Random memory accesses that cannot race.
//!
//! - Inputs are never written, so any address within them will do.
//! - Each thread owns four cells of every output, `mine[t]`, and the elements of `stream` that a grid-stride loop
//!   gives it.
//! - `board` and `tile` are written only between two barriers, with no read in between.
//! - `totals`, `sums` and `counts` get only atomics that commute, one kind in each place.

use crate::program::Generator;

const OUTPUTS: [&str; 6] = ["out", "fout", "dout", "cout", "lout", "vout"];
const UPDATES: [&str; 6] = ["Add", "Min", "Max", "And", "Or", "Xor"];
const INDEX_TYPES: &str = "int | int | unsigned | size_t | long long";

impl Generator {
    /// An index below 8,192.
    fn input_index(&mut self) -> String {
        let counter = self.counter(false);
        let g = self.pick("g | g | g | (unsigned)g | (size_t)g | t");
        match self.below(11) {
            0 => g.to_owned(),
            1 => format!("{g} + {counter}"),
            2 => format!("{g} * {} + {counter}", self.pick("2 | 3 | 4")),
            3 => format!("({counter} & 3) * N + {g}"),
            4 => format!("N - 1 - {g}"),
            5 => format!("{} & 4095", self.uniform(1)),
            6 => format!("threadIdx.y * {} + threadIdx.x", self.pick("blockDim.x | 17 | 32 | (n & 63)")),
            7 => format!("threadIdx.{} * 20 + {counter}", self.pick("x | y")),
            8 => format!(
                "{g} {}",
                self.pick("^ 1 | ^ 21 | / 2 | % 5 | >> 4 | * 37 % N | % 24 | / 40 | % ((n & 120) + 8)")
            ),
            9 => format!("(unsigned char)({g} + 250)"),
            _ => format!("{} & 4095", self.pick("v | w | ll | us | in[g]")),
        }
    }

    /// An index below 320.
    fn shared_index(&mut self) -> String {
        match self.below(4) {
            0 => format!("t + {}", self.counter(false)),
            1 => format!("{} & 255", self.uniform(0)),
            _ => self
                .pick("t | T - 1 - t | (t + 1) % T | t ^ 1 | t / 2 | uc | threadIdx.x | threadIdx.y * 2")
                .to_owned(),
        }
    }

    /// An index up to `mask`. Constants and counters let an array live in registers; the others keep it in memory.
    fn small_index(&mut self, mask: u32) -> String {
        match self.below(8) {
            0 => format!("{} & {mask}", self.pick("v | t | uc | u0")),
            1..5 => format!("{} & {mask}", self.counter(false)),
            _ => self.below(mask + 1).to_string(),
        }
    }

    /// The `which`th of the thread's four cells in an output.
    pub fn cell(&mut self, output: usize, which: &str) -> String {
        let g = format!("({})g", self.pick(INDEX_TYPES));
        let index = match self.layouts[output] % 5 {
            0 | 1 => format!("({which}) * N + {g}"),
            2 => format!("{g} * 4 + ({which})"),
            3 => format!("({which}) * N + N - 1 - {g}"),
            _ => format!("({which}) * N + {g} * 7919 % N"),
        };
        // The buffer has as many floats as the others have elements, which is one vector for each thread.
        format!("{}[{}]", OUTPUTS[output], if OUTPUTS[output] == "vout" { g } else { index })
    }

    fn some_cell(&mut self, outputs: &[usize]) -> String {
        let (output, which) = (*self.rng.choice(outputs).unwrap(), self.small_index(3));
        self.cell(output, &which)
    }

    pub fn integer_load(&mut self) -> String {
        match self.below(8) {
            0 => format!("row[{}]", self.small_index(7)),
            1 => format!("board[{}]", self.shared_index()),
            2 => self.pick("mine[t] | primes[t & 7] | item.small[t & 1]").to_owned(),
            _ if !self.in_kernel => format!("p[{}]", self.small_index(7)),
            3 => self.some_cell(&[0, 3, 4]),
            _ => format!("{}[{}]", self.pick("in | in | bytes | shorts | longs"), self.input_index()),
        }
    }

    pub fn float_load(&mut self) -> String {
        match self.below(if self.in_kernel { 7 } else { 2 }) {
            0 => format!("acc[{}]", self.small_index(3)),
            1 => format!("tile[{}]", self.shared_index()),
            2 => self.some_cell(&[1, 2]),
            3 => "settings.scale".to_owned(),
            _ => format!("{}[{}]", self.pick("fin | fin | din"), self.input_index()),
        }
    }

    /// A statement that reads or writes memory, and that any lane may run on its own.
    pub fn memory_statement(&mut self) -> String {
        let (integer, float, change) = (self.integer(2), self.float(2), self.pick("= | +="));
        match self.below(if self.in_kernel { 22 } else { 7 }) {
            0 => format!("row[{}] {change} {integer};", self.small_index(7)),
            1 => format!("acc[{}] {change} {float};", self.small_index(3)),
            2 => format!(
                "{} {change} {integer};",
                self.pick("mine[t] | item.key | item.small[0] | item.flag | spare.wide")
            ),
            3 => format!("{} {change} {float};", self.pick("quad.x | quad.y | quad.w | item.weight")),
            4 => self.aggregate_statement(),
            5 => format!(
                "{{ int *q = {} ? &{} : &{}; *q ^= {integer}; }}",
                self.condition(1),
                self.place(),
                self.place()
            ),
            6 => format!("atomicAdd(&counts[{}], (int){integer});", self.small_index(3)),
            7..10 => format!("{} {change} {integer};", self.some_cell(&[0, 0, 3, 4])),
            10 | 11 => format!("{} {change} {float};", self.some_cell(&[1, 1, 2])),
            12 if self.rng.bool() => format!("{} = quad;", self.cell(5, "0")),
            12 => format!("quad = ((const float4 *)fin)[{}];", self.pick("g | t | b | uc")),
            13 => self.atomic(&integer),
            14 => format!(
                "for ({} i = g; i < n; i += N) stream[i] += in[i] ^ {integer};",
                self.pick(INDEX_TYPES)
            ),
            15 | 16 => self.row_walk(),
            17 => self.counted_walk(),
            19 => format!("{{ seen += atomicAdd(&relay[t], (float){float}) > 0; e += relay[t]; }}"),
            18 => format!("{0} = {0} {1} {float} ? {0} : {float};", self.pick("f | d"), self.pick("< | >")),
            _ => self.guarded_load(),
        }
    }

    /// A loop along a stretch that each thread looks up, which the JIT may run for one thread at a time.
    fn row_walk(&mut self) -> String {
        let head = self.pick(
            "int j = bytes[g]; j < bytes[g] + (in[g] & 7); j++ | long long j = 99 + (v & 7); j > 99 - (uc & 3); j-- \
             | unsigned j = uc, end = uc + (w & 5); j < end; j++",
        );
        let steps: Vec<String> = (0..self.rng.usize(1..4)).map(|_| self.step_of_walk()).collect();
        format!("for ({head}) {{ f += fin[j] * fin[in[j] & 4095]; {} }}", steps.join(" "))
    }

    fn step_of_walk(&mut self) -> String {
        match self.below(8) {
            0 => format!("if (shorts[j] > t) {} += j + threadIdx.x;", self.cell(0, "1")),
            1 => format!("{} += din[j] * e;", self.cell(2, "j & 3")),
            2 => "if (bytes[j] < 3) break;".to_owned(),
            3 => "atomicAdd(&totals[j & 7], in[j]);".to_owned(),
            4 => "z = z != (fin[j] > f); ll += longs[j] + board[j & 255];".to_owned(),
            5 => "for (int q = 0; q < (bytes[j] & 3); q++) v += in[j + q];".to_owned(),
            6 => format!("seen += atomicExch(&{}, (int)j);", self.cell(0, "2")),
            _ => self.assignment(),
        }
    }

    /// A loop whose bounds are known once the arguments are, so that its loads may go unchecked.
    fn counted_walk(&mut self) -> String {
        let (test, step) = (self.pick("< | <="), self.pick("1 | 2 | 7"));
        let load = self.pick(
            "in[g + 70 + j] | shorts[g * 3 + j + 70] | longs[N - g + j + 70] | board[j + 70] \
             | longs[(t & 15) * 512 + j + 70]",
        );
        format!("for (int j = -(n & 63); j {test} (n & 127); j += {step}) w = w * 3 + {load};")
    }

    pub fn plain_statement(&mut self) -> String {
        let guard =
            self.pick("true | g < n | threadIdx.x > 0 | threadIdx.y != 1 | in[g] > 0 | blockIdx.x != 1");
        let index = self.pick("g | g + 1 | g + N | g * 2 | g / 2 | N - g | t | b | g * 3 + (n & 63)");
        let (input, output) =
            *self.rng.choice(&[("in", 0), ("fin", 1), ("din", 2), ("bytes", 3), ("longs", 4)]).unwrap();
        let which = self.pick("0 | 1 | 3");
        format!("if ({guard}) {} {} {input}[{index}];", self.cell(output, which), self.pick("= | +="))
    }

    /// An `int` that only this thread uses, in any of three spaces.
    pub fn place(&mut self) -> String {
        match self.below(4) {
            0 if self.in_kernel => self.some_cell(&[0]),
            _ => self.pick("mine[t] | mine[t] | row[3] | item.key | k").to_owned(),
        }
    }

    fn aggregate_statement(&mut self) -> String {
        match self.below(6) {
            0 => "{ Item old = item; item = spare; spare = old; }".to_owned(),
            1 => format!("item = {} ? spare : item;", self.condition(1)),
            2 => format!("quad = make_float4(quad.w, {}, quad.x, quad.z);", self.float(1)),
            3 => format!(
                "{{ Pun pun; pun.whole = ul; pun.bytes[{}] = v; w ^= pun.half[{}]; ll += pun.whole + pun.words[1]; }}",
                self.below(8),
                self.below(2)
            ),
            4 => format!(
                "memcpy(&{}, &{}, 4);",
                self.pick("v | row[1] | item.small"),
                self.pick("w | ll | mine[t]")
            ),
            _ => format!(
                "memset(row + {}, {}, {});",
                self.below(4),
                self.pick("0 | 129 | uc"),
                self.pick("3 | 8 | 16")
            ),
        }
    }

    /// An atomic whose result nobody wants.
    pub fn last_update(&mut self) -> String {
        let (kind, index) = (self.rng.usize(..UPDATES.len()), self.pick("0 | t & 7 | in[g] & 7"));
        format!("if (g != 3) atomic{}(&totals[{} + ({index})], in[g]);", UPDATES[kind], kind * 8)
    }

    /// Results go only to `seen`, which no condition reads: a loop that tests one counts as waiting for a thread.
    fn atomic(&mut self, value: &str) -> String {
        let index = self.small_index(7);
        let kind = self.below(9);
        match UPDATES.get(kind as usize) {
            Some(name) => format!("atomic{name}(&totals[{} + ({index})], (int){value});", kind * 8),
            None if kind == 6 => format!("atomicAdd(&sums[{index}], (float)({value} & 1));"),
            None if kind == 7 => format!("seen += atomicExch(&{}, (int){value});", self.some_cell(&[0])),
            None => format!("seen ^= atomicCAS(&mine[t], {}, (int){value});", self.pick("-t | k")),
        }
    }

    /// A load whose address is wild, or wraps, in the lanes that skip it.
    fn guarded_load(&mut self) -> String {
        let (index, guard, element) = *self
            .rng
            .choice(&[
                ("unsigned i = g - 5", "i < n", "in[i]"),
                ("size_t i = (size_t)g - 19", "i < n", "shorts[i]"),
                ("int i = g - 3", "i >= 0 && i < n", "in[i]"),
                ("int i = g + settings.big", "i < 0", "in[i + 2147483648LL]"),
                ("int i = g + settings.big", "i > 0", "bytes[i - 2147483000LL]"),
                ("unsigned i = g + 2u * settings.big", "i < 4000", "in[i]"),
                ("unsigned i = g + 2u * settings.big", "i > 4000", "longs[i - 4294967000LL]"),
                ("int i = g * 1000000", "g == 0", "in[i]"),
                ("long long i = ll", "i >= 0 && i < 8192", "bytes[i]"),
                ("const int *i = z ? in : nullptr", "i", "i[g]"),
            ])
            .unwrap();
        format!("{{ {index}; if ({guard}) v += {element}; }}")
    }

    /// A statement with barriers, for the whole block to run together.
    pub fn barrier_statement(&mut self) -> String {
        let between = |text: String| format!("__syncthreads(); {text} __syncthreads();");
        let own =
            self.pick("t | t | T - 1 - t | (t + 3) % T | threadIdx.x * (T / blockDim.x) + t / blockDim.x");
        match self.below(7) {
            0 => "__syncthreads();".to_owned(),
            1 => format!(
                "{} = __syncthreads_{}({});",
                self.pick("u0 | u1 | v"),
                self.pick("count | and | or"),
                self.condition(1)
            ),
            2 => {
                format!("{{ int next = {}; {} }}", self.integer(2), between(format!("board[{own}] = next;")))
            }
            3 => format!(
                "{{ float next = {}; {} }}",
                self.float(2),
                between(format!("if (t != 2) tile[{own}] = next;"))
            ),
            4 => between(format!("v += counts[{}];", self.small_index(3))),
            5 => format!("{} = {};", self.pick("u0 | u1"), self.uniform(2)),
            _ => self.tree_reduction(),
        }
    }

    fn tree_reduction(&mut self) -> String {
        let step = "if (t < s && t + s < T) tree[t] += tree[t + s]; __syncthreads();";
        format!(
            "tree[t] = {}; __syncthreads(); for (int s = 128; s > 0; s >>= 1) {{ {step} }} w += tree[0]; __syncthreads();",
            self.integer(1)
        )
    }
}
