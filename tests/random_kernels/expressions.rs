//! Random expressions, with no side effects. C's own conversions mix the types.
//!
//! The bits of a NaN differ between engines, so no expression reads a float's bits.

use crate::program::Generator;

const INTEGER_VARIABLES: &str = "v | v | k | k | w | w | sc | uc | ss | us | ll | ul | z";
const FLOAT_VARIABLES: &str = "f | f | e | d";
const INTEGER_TYPES: &str = "int | unsigned | signed char | unsigned char | short | unsigned short | long long | unsigned long long | bool";
const INTEGERS: &str = "0 | 1 | 2 | 3 | 5 | 8 | 16 | 31 | 32 | 255 | 1000 | (-1) | (-7) | 1u | 4u | 0x80000000u | 2147483647 | \
    0xffffffffu | 3LL | (-2LL) | 0x100000001LL | 0x8000000000000000ull | 'a'";
const DIVISORS: &str = "1 | 2 | 3 | 7 | 10 | 16 | 32 | 641 | (-2) | (-5) | 3u | 7u | 8u | 0x80000001u | 6LL | (-4LL) | 10ull | 1000000007";
const FLOATS: &str =
    "0.0f | (-0.0f) | 1.0f | 2.0f | 0.1f | (-3.5f) | 0.25f | 1e10f | 1e-39f | 1.0 | 0.3 | 8.0 | (-1e100)";
const COMPARISONS: &str = "< | <= | > | >= | == | !=";

impl Generator {
    pub fn integer(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.integer_leaf() };
        let a = self.integer(depth);
        match self.below(20) {
            0..6 => format!("({a} {} {})", self.pick("+ | + | - | * | & | ^ | |"), self.operand(depth)),
            6 | 7 => format!("({a} {} {})", self.pick("/ | %"), self.divisor(depth)),
            8 | 9 => format!("({a} {} {})", self.pick("<< | >>"), self.shift_count(depth)),
            10 => format!("({}{a})", self.pick("- | ~ | !")),
            11 | 12 => format!("({}){a}", self.pick(INTEGER_TYPES)),
            13 => format!("({} ? {a} : {})", self.condition(depth), self.operand(depth)),
            14 => self.condition(depth),
            15 if self.is_portable => {
                format!("({})tame({})", self.pick("int | short | long long"), self.float(depth))
            }
            15 => format!("({}){}", self.pick(INTEGER_TYPES), self.float(depth)),
            16 if !self.is_portable => {
                let (function, ty) =
                    (self.pick("min | max"), self.pick("int | unsigned | long long | unsigned long long"));
                format!("{function}(({ty}){a}, ({ty}){})", self.operand(depth))
            }
            17 if !self.is_portable => {
                let call = self.pick("__popc( | __clz( | __brev( | __ffs( | abs((int) | __popcll( | __clzll( | __umulhi(w, | __mulhi(v,");
                format!("{call}{a})")
            }
            _ => a,
        }
    }

    /// Often a constant, since that is what folding works on.
    fn operand(&mut self, depth: u32) -> String {
        if self.below(3) == 0 { self.pick(INTEGERS).to_owned() } else { self.integer(depth) }
    }

    fn divisor(&mut self, depth: u32) -> String {
        match self.below(3) {
            // Never 1: GCC turns `a - b / c` into `a + b / -c`, and dividing the lowest integer by -1 traps.
            0 if self.is_portable => format!("(({} & 1023) + 2)", self.integer(depth)),
            0 => format!("({} + z)", self.integer(depth)),
            _ => self.pick(DIVISORS).to_owned(),
        }
    }

    fn shift_count(&mut self, depth: u32) -> String {
        match self.below(4) {
            0 if !self.is_portable => format!("({} & 127)", self.integer(depth)),
            0 | 1 => format!("({} & 31)", self.integer(depth)),
            _ => self.below(32).to_string(),
        }
    }

    fn integer_leaf(&mut self) -> String {
        match self.below(if self.is_portable { 7 } else { 14 }) {
            0..5 => self.pick(INTEGER_VARIABLES).to_owned(),
            5 => self.pick(INTEGERS).to_owned(),
            6 => "t".to_owned(),
            7 => self
                .pick("g | threadIdx.x | threadIdx.y | item.key | item.flag | spare.small[1] | spare.wide")
                .to_owned(),
            8 => self.uniform(0),
            9 => self.counter(false),
            _ => self.integer_load(),
        }
    }

    pub fn float(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.float_leaf() };
        let a = self.float(depth);
        match self.below(14) {
            0..5 => format!("({a} {} {})", self.pick("+ | - | * | * | /"), self.float(depth)),
            5 => format!("({a} * {} {} {})", self.float_leaf(), self.pick("+ | -"), self.float(depth)),
            6 => format!("({a} {} {})", self.pick("+ | * | /"), self.integer(depth)),
            7 => format!("({}){}", self.pick("float | double"), self.integer(depth)),
            8 => format!("({}{a})", self.pick("- | (float) | (double)")),
            9 => format!("({} ? {a} : {})", self.condition(depth), self.float(depth)),
            10 => format!(
                "{}({a})",
                self.pick("sqrtf | fabsf | floorf | ceilf | truncf | rintf | sqrt | fabs | floor")
            ),
            11 if !self.is_portable => format!("{}({a}, {})", self.pick("fminf | fmaxf"), self.float(depth)),
            12 if !self.is_portable && self.below(4) == 0 => {
                format!("{}({a})", self.pick("expf | logf | sinf"))
            }
            _ => a,
        }
    }

    fn float_leaf(&mut self) -> String {
        match self.below(if self.is_portable { 4 } else { 8 }) {
            0..3 => self.pick(FLOAT_VARIABLES).to_owned(),
            3 => self.pick(FLOATS).to_owned(),
            4 => self.pick("quad.x | quad.w | item.weight | spare.weight").to_owned(),
            _ => self.float_load(),
        }
    }

    /// A condition on which the lanes of a warp are likely to differ.
    pub fn condition(&mut self, depth: u32) -> String {
        let (how, below) = (self.pick(COMPARISONS), depth.saturating_sub(1));
        match self.below(10) {
            0 | 1 if depth > 0 => {
                format!("({} {} {})", self.condition(below), self.pick("&& | ||"), self.condition(below))
            }
            2 if depth > 0 => format!("(!{})", self.condition(below)),
            3 => format!("({} {how} {})", self.float(below), self.float(below)),
            4 => format!("(t {how} {})", self.pick("0 | 1 | 5 | 16 | 32 | 50 | k")),
            5 if !self.is_portable => {
                format!("({} {how} {})", self.pick("t | g | threadIdx.x | threadIdx.y"), self.uniform(1))
            }
            6 | 7 => format!("(({} & {}) != 0)", self.integer(below), self.pick("1 | 2 | 3 | 4")),
            _ => format!("({} {how} {})", self.integer(below), self.operand(below)),
        }
    }

    /// An integer that is the same throughout a block.
    pub fn uniform(&mut self, depth: u32) -> String {
        match self.below(5) {
            0 | 1 if depth > 0 => format!(
                "({} {} {})",
                self.uniform(depth - 1),
                self.pick("+ | - | * | ^ | %"),
                self.uniform(depth - 1)
            ),
            2 => self.counter(true),
            3 if self.in_kernel => {
                self.pick("n | in[b] | settings.table[2] | settings.table[b & 3] | board[u0 & 63]").to_owned()
            }
            _ => self
                .pick("u0 | u0 | u1 | b | T | (int)blockIdx.x | (int)blockDim.x | primes[u1 & 7] | warpSize")
                .to_owned(),
        }
    }

    pub fn uniform_condition(&mut self) -> String {
        format!("(({} & 3) {} {})", self.uniform(2), self.pick(COMPARISONS), self.pick("1 | 2"))
    }

    /// A loop counter, or a small constant outside any loop.
    pub fn counter(&mut self, must_be_uniform: bool) -> String {
        let counters: Vec<_> =
            self.counters.iter().filter(|(_, is_uniform)| *is_uniform || !must_be_uniform).collect();
        self.rng
            .choice(counters)
            .map(|(name, _)| name.clone())
            .unwrap_or_else(|| self.rng.u32(1..8).to_string())
    }

    /// An assignment to a scalar variable, which is also stirred into `h` lest it be overwritten unseen.
    pub fn assignment(&mut self) -> String {
        let depth = self.rng.u32(1..4);
        if self.below(3) == 0 {
            return format!(
                "{} {} {};",
                self.pick(FLOAT_VARIABLES),
                self.pick("= | = | += | -= | *="),
                self.float(depth)
            );
        }
        let variable = self.pick(INTEGER_VARIABLES);
        let change = match self.below(10) {
            0 if variable != "z" => self.pick("++ | --").to_owned(),
            1 => format!(" {} {}", self.pick("/= | %="), self.divisor(1)),
            2 => format!(" {} {}", self.pick("<<= | >>="), self.shift_count(1)),
            _ => format!(" {} {}", self.pick("= | = | += | -= | ^= | *="), self.integer(depth)),
        };
        let stir = if self.rng.bool() { format!(" h = h * 31 + {variable};") } else { String::new() };
        format!("{variable}{change};{stir}")
    }
}
