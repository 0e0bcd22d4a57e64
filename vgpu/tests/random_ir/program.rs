//! Writes a random module as text: its variables, functions, blocks, phis and branches.
//!
//! A line that is indented holds one statement, which the shrinker may drop. Its instructions are separated by `;`.

use std::fmt::Display;

use fastrand::Rng;
use minicuda_compiler::ir::{Scalar, Type};
use strum::IntoEnumIterator;

use crate::graph::{Exit, Graph};
use crate::memory::HOME_BYTES;
use crate::runner::{HOMES_END, MAX_THREADS, PARAMS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// No thread faults or uses a result that the IR leaves open, so there is one right answer.
    RaceFree,
    /// Any instruction anywhere, on any operands.
    Unruly,
    /// Short kernels, since the first fault ends a launch, in which most addresses are bad.
    WildPointers,
    /// Like that, but no address depends on a race or on the layout of local memory, so whether it faults is fixed.
    Strays,
}

impl Mode {
    /// Must it keep away from results that the IR leaves open?
    pub fn is_exact(self) -> bool {
        matches!(self, Mode::RaceFree | Mode::Strays)
    }

    pub fn is_wild(self) -> bool {
        matches!(self, Mode::WildPointers | Mode::Strays)
    }
}

/// What a register is good for.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Data(Type),
    /// A pointer to `HOME_BYTES` that belong to the thread, in any writable space.
    Home,
}

pub struct Generator {
    pub rng: Rng,
    pub mode: Mode,
    /// The registers that the current block may use.
    pub visible: Vec<(Kind, String)>,
    /// Each device function's result and further parameters.
    pub functions: Vec<(Option<Type>, Vec<Type>)>,
    /// Have all the threads come the same way?
    pub is_converged: bool,
    /// The format of the slot `&word`, and of `%cell`, the thread's element of an array with no gaps.
    pub element: Scalar,
    /// Has a statement of the current block added blocks of its own?
    pub is_split: bool,
    /// The instructions of the statement being written.
    statement: Vec<String>,
    registers: usize,
}

/// A block, less the operands of its phis, which may be defined later.
#[derive(Clone, Default)]
struct Draft {
    phis: Vec<(Kind, String)>,
    text: String,
    last_label: String,
    visible_at_end: Vec<(Kind, String)>,
}

/// Gives every function's body its three homes, `%global`, `%shared` and `&own`, and a predicate that is false.
const PROLOGUE: &str = "%x = mov.u32 %tid.x; %y = mov.u32 %tid.y; %b = mov.u32 %ctaid.x; \
    %nx = mov.u32 %ntid.x; %ny = mov.u32 %ntid.y; %row = mul.u32 %y, %nx; %t = add.u32 %row, %x; \
    %threads = mul.u32 %nx, %ny; %first = mul.u32 %b, %threads; %id = add.u32 %first, %t; \
    %wide = cvt.u64.u32 %id; %far = mul.u64 %wide, HOME; %global = add.ptr %out, %far; \
    %narrow = mul.u32 %t, HOME; %near = cvt.s64.s32 %narrow; %shared = add.ptr $tile, %near; \
    %hash = mul.u32 %id, 0x9e3779b1; %zero = mul.hi.u32 %hash, 1; %never = setp.gt.u32 %zero, %hash; \
    %odd = setp.lt.s32 %hash, 0; %low = setp.lt.u32 %t, %n; %real = cvt.f32.s32 %hash; \
    %index = mul.u64 %wide, ELEMENT; %cells = add.ptr %out, CELLS; %cell = add.ptr %cells, %index; \
    fill.align16 [&own], %t, HOME";

pub fn generate(mode: Mode, seed: u64) -> String {
    let (visible, functions, statement) = Default::default();
    let mut rng = Rng::with_seed(seed);
    let element = rng.choice(Scalar::iter()).unwrap();
    Generator {
        rng,
        mode,
        visible,
        functions,
        is_converged: false,
        element,
        is_split: false,
        statement,
        registers: 0,
    }
    .module()
}

impl Generator {
    pub fn emit(&mut self, instruction: String) {
        let location = self.location();
        self.statement.push(instruction + location);
    }

    /// Ends the current block with a jump to a new one.
    pub fn fall_into(&mut self, label: &str) {
        self.emit(format!("bra {label}"));
        self.label(label);
    }

    pub fn label(&mut self, label: &str) {
        self.statement.push(format!("{label}:"));
    }

    pub fn fresh(&mut self) -> String {
        self.registers += 1;
        format!("%{}{}", self.pick(&["", "", "v.", "w."]), self.registers)
    }

    /// Emits an instruction with one result, which is not offered to later statements.
    pub fn value(&mut self, instruction: String) -> String {
        let result = self.fresh();
        self.emit(format!("{result} = {instruction}"));
        result
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn any<T: IntoEnumIterator + Clone>(&mut self) -> T {
        self.pick(&T::iter().collect::<Vec<_>>())
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    fn module(&mut self) -> String {
        for _ in 0..self.pick(&[0, 0, 1, 2]) {
            let result = (!self.one_in(4)).then(|| self.any());
            let params = (0..self.rng.usize(..3)).map(|_| self.any()).collect();
            self.functions.push((result, params));
        }
        let mut text = self.variables();
        for (index, (result, types)) in self.functions.clone().into_iter().enumerate() {
            let params: Vec<_> = types.iter().map(|&ty| (Kind::Data(ty), self.fresh())).collect();
            let declare = |(ty, (_, name)): (&Type, &(_, String))| format!(", {} {name}", ty.scalar());
            let declared: String = types.iter().zip(&params).map(declare).collect();
            let returns = result.map_or(String::new(), |ty| format!("returns {ty}"));
            self.visible = [params, vec![(Kind::Home, "%lent".into())]].concat();
            text += &format!(
                ".func f{index}(ptr %out, u64 %host, s32 %n, ptr %s, s32 %depth, ptr %lent{declared}) {returns} {{\n"
            );
            text += &self.body(false, result);
        }
        self.visible.clear();
        let (unused, hints) = (self.odd_parameter(), self.pick(&["", "maxntid 128 minnctapersm 0"]));
        text + &format!(".kernel k({PARAMS}{unused}) {hints} {{\n") + &self.body(true, None)
    }

    fn variables(&mut self) -> String {
        let mut text = format!(
            r#".version 1
.file 0 "a.cu"; .file 1 "b.h" builtin
.shared $tile size {} align 16
.const $table size {HOME_BYTES} align 16 = {{0000803f 80ff7f01 02030405}}
.const $format size 40 align 1 = "%d %s %*.*f %n %lld %.3s %c%"
.const $name size 6 align 1 = "child"
.const $config size 40 align 8 = {{02000000 01000000 01000000 03000000 01000000 01000000}}
.kernel child(ptr %p) {{; bb0:; st.u8 [%p], 1; ret; }}
"#,
            MAX_THREADS * HOME_BYTES
        );
        let space = self.pick(&["global", "global managed", "const", "shared", "shared dynamic"]);
        text += &format!(".{space} $odd {}\n", self.odd_layout());
        text
    }

    fn odd_layout(&mut self) -> String {
        let size = self.pick(&[0, 0, 1, 3, 4, 8, 12, 16, 17, 100, 1024]);
        format!("size {size} align {}", self.pick(&[1, 1, 2, 4, 8, 16, 64, 1024]))
    }

    fn odd_parameter(&mut self) -> String {
        match self.rng.u8(..4) {
            0 => format!(", struct {} %unused", self.odd_layout()),
            1 => format!(", {} %unused", self.any::<Scalar>()),
            2 => format!(", {}[3]* restrict align {} %unused", self.any::<Scalar>(), self.rng.u8(..9)),
            _ => String::new(),
        }
    }

    fn location(&mut self) -> &'static str {
        let places =
            [" #0", " #1:1+1", " #9999:0+0", " #1/7:3+9", " #1/4:3+9 < 2:1+3 in sinf", " #3:1+1 unroll 3"];
        if self.one_in(4) { self.pick(&places) } else { "" }
    }

    fn body(&mut self, is_kernel: bool, result: Option<Type>) -> String {
        let most = if self.mode.is_wild() || !is_kernel { 3 } else { self.pick(&[3, 6, 12]) };
        let blocks = self.rng.usize(1..=most);
        let graph = Graph::random(&mut self.rng, blocks);
        let mut text = self.prologue(is_kernel, result);
        let mut drafts = vec![Draft::default(); graph.exits.len()];
        for (position, &block) in graph.order.iter().enumerate() {
            let mut above = graph.order[..position].iter().rev();
            if let Some(&parent) = above.find(|&&other| graph.dominates(other, block)) {
                self.visible = drafts[parent].visible_at_end.clone();
            }
            self.is_converged = is_kernel && block == 0;
            drafts[block] = self.block(&graph, block, result);
        }
        let mut layout = graph.order.clone();
        self.rng.shuffle(&mut layout);
        for block in layout {
            text += &format!("bb{block}:\n{}{}", self.phis(&graph, block, &drafts), drafts[block].text);
        }
        text + "}\n"
    }

    fn prologue(&mut self, is_kernel: bool, result: Option<Type>) -> String {
        let homes = ["%global", "%shared", "&own"].map(|name| (Kind::Home, name));
        let data = [
            (Type::I64, "%wide"),
            (Type::F32, "%real"),
            (Type::Pred, "%odd"),
            (Type::Pred, "%low"),
            (Type::I32, "%n"),
            (Type::I32, "%hash"),
            (Type::I32, "%t"),
        ];
        let given = homes.into_iter().chain(data.map(|(ty, name)| (Kind::Data(ty), name)));
        self.visible.extend(given.map(|(kind, name)| (kind, name.into())));
        let start = match is_kernel {
            true => "%depth = add.s32 1, 2; bra bb0".into(),
            false => format!(
                "%go = setp.gt.s32 %depth, 0; bra %go, bb0, stop; stop:; ret {}",
                or_none(result.map(|_| "undef"))
            ),
        };
        let (odd, element, size) = (self.odd_layout(), self.element, self.element.size());
        let numbers = [("HOME", HOME_BYTES), ("ELEMENT", size), ("CELLS", HOMES_END)];
        let fill_in = |text: String, (name, number): &(&str, u32)| text.replace(name, &number.to_string());
        let prologue = numbers.iter().fold(PROLOGUE.into(), fill_in);
        format!(
            ".local &odd {odd}; .local &word size {size} align {size}; .local &own size {HOME_BYTES} align 16\n\
            entry:; {prologue}; st.{element} [&word], undef; {start}\n"
        )
    }

    fn block(&mut self, graph: &Graph, block: usize, result: Option<Type>) -> Draft {
        let mut phi = |_| (if self.one_in(5) { Kind::Home } else { Kind::Data(self.any()) }, self.fresh());
        let phis: Vec<_> = (0..if block == 0 { 0 } else { 3 }).map(&mut phi).collect();
        self.visible.extend(phis.iter().cloned().chain([(Kind::Data(Type::I32), format!("%fuel{block}"))]));
        let mut text = format!("%left{block} = sub.s32 %fuel{block}, 1\n");
        let (exit, most) = (graph.exits[block], self.pick(&[0, 3, 8]));
        for _ in 0..self.rng.usize(..=most) + usize::from(block == 0) {
            self.any_statement();
            text += &format!("    {}\n", self.take_statement());
        }
        for _ in 0..if matches!(exit, Exit::Return) { 4 } else { self.rng.usize(..2) } {
            self.publish();
            text += &format!("    {}\n", self.take_statement());
        }
        let mut last_label = format!("bb{block}");
        if std::mem::take(&mut self.is_split) {
            last_label += ".end";
            self.fall_into(&last_label);
        }
        self.terminator(graph, block, result);
        text += &format!("{}\n", self.take_statement());
        Draft { phis, text, last_label, visible_at_end: self.visible.clone() }
    }

    fn take_statement(&mut self) -> String {
        std::mem::take(&mut self.statement).join("; ")
    }

    fn phis(&mut self, graph: &Graph, block: usize, drafts: &[Draft]) -> String {
        if block == 0 {
            return format!("%fuel0 = phi.i32 [entry: {}]\n", self.pick(&["3", "12", "%n"]));
        }
        let sources = graph.predecessors(block);
        let fuel: Vec<_> =
            sources.iter().map(|&from| format!("[{}: %left{from}]", drafts[from].last_label)).collect();
        let mut text = format!("%fuel{block} = phi.i32 {}\n", fuel.join(", "));
        for (kind, name) in &drafts[block].phis {
            let entry = |&from: &usize| {
                self.visible = drafts[from].visible_at_end.clone();
                let is_itself = graph.dominates(block, from) && self.one_in(4);
                format!(
                    "[{}: {}]",
                    drafts[from].last_label,
                    if is_itself { name.clone() } else { self.operand_of(*kind) }
                )
            };
            let entries: Vec<_> = sources.iter().map(entry).collect();
            let ty = if let Kind::Data(ty) = kind { *ty } else { Type::Ptr };
            text += &format!("    {name} = phi.{ty} {}\n", entries.join(", "));
        }
        text
    }

    fn terminator(&mut self, graph: &Graph, block: usize, result: Option<Type>) {
        let (condition, [yes, no]) = match graph.exits[block] {
            Exit::Return => {
                let value = or_none(result.map(|ty| self.operand(ty)));
                return self.emit(format!("ret {value}"));
            }
            Exit::Jump(target) => return self.emit(format!("bra bb{target}")),
            Exit::Branch(targets) => (self.operand(Type::Pred), targets),
            Exit::Never(targets) => (self.pick(&["%never", "%never", "false", "undef"]).into(), targets),
            Exit::Fuelled(targets) => {
                let (has_fuel, wish) =
                    (self.value(format!("setp.gt.s32 %left{block}, 0")), self.operand(Type::Pred));
                (
                    if self.one_in(3) {
                        has_fuel
                    } else {
                        self.value(format!("and.pred {has_fuel}, {wish}"))
                    },
                    targets,
                )
            }
        };
        let branch = match self.rng.u8(..4) {
            0 => format!("bra.uni {condition}, bb{yes}, bb{no}"),
            1 => format!("bra {condition}, bb{yes}, bb{no}"),
            _ => format!("bra {condition}, bb{yes}, bb{no} reconverge bb{}", self.pick(&graph.order)),
        };
        self.emit(branch);
    }
}

fn or_none(operand: Option<impl Display>) -> String {
    operand.map_or(String::new(), |operand| operand.to_string())
}
