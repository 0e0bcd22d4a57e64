//! Random operands, and every instruction that takes no address.

use minicuda_compiler::ir::{Op, Service, Special, Type, UnaryOp};

use crate::program::{Generator, Kind, Mode};

const SMALL: [i64; 16] = [0, 0, 1, 1, -1, 2, 3, 4, 7, 8, 16, 31, 32, 33, 64, 255];
const LARGE: [i64; 8] =
    [0x7fff_ffff, 0x8000_0000, 0xffff_ffff, 1 << 32, 1 << 37, 1 << 62, i64::MAX, i64::MIN];
const FLOATS: [&str; 10] = ["0.0", "-0.0", "1.0", "-1.0", "0.5", "2.5", "1e-45", "3e9", "-inf", "NaN"];

impl Generator {
    pub fn any_statement(&mut self) {
        match self.rng.u8(..20) {
            0..10 if self.mode.is_wild() => self.access(),
            0..4 => self.access(),
            4 if !self.functions.is_empty() => self.call(),
            5 => self.choose_home(),
            6 | 7 => self.cooperate(),
            8 | 10 if !self.mode.is_exact() => self.service(),
            11 | 12 if self.one_in(2) => self.counted_loop(),
            _ => self.arithmetic(),
        }
    }

    pub fn operand(&mut self, ty: Type) -> String {
        self.operand_of(Kind::Data(ty))
    }

    /// Recent registers are the likeliest, so that chains form.
    pub fn operand_of(&mut self, kind: Kind) -> String {
        let names: Vec<_> = self.visible.iter().filter(|it| it.0 == kind).map(|it| it.1.clone()).collect();
        match kind {
            Kind::Data(ty) if names.is_empty() || self.one_in(4) => self.constant(ty),
            _ if self.one_in(2) => self.pick(&names[names.len().saturating_sub(2)..]),
            _ => self.pick(&names),
        }
    }

    pub fn constant(&mut self, ty: Type) -> String {
        let integer = match self.one_in(4) {
            true => self.pick(&LARGE).wrapping_sub(self.pick(&[0, 0, 0, 4, 16])),
            false => self.pick(&SMALL),
        };
        match ty {
            _ if self.one_in(8) => "undef".into(),
            Type::Pred => self.rng.bool().to_string(),
            Type::F32 | Type::F64 => self.pick(&FLOATS).into(),
            Type::I32 => (integer as i32).to_string(),
            Type::I64 | Type::Ptr => integer.to_string(),
        }
    }

    /// An operand whose bits may be looked at: a NaN's are unspecified.
    pub fn exact_operand(&mut self, ty: Type) -> String {
        let operand = self.operand(ty);
        if !self.mode.is_exact() || !ty.scalar().is_float() {
            return operand;
        }
        let is_number = self.value(format!("setp.eq.{ty} {operand}, {operand}"));
        self.value(format!("selp.{ty} {operand}, 7.0, {is_number}"))
    }

    /// Draws until it gets an instruction that exists.
    pub fn existing(&mut self, draw: impl Fn(&mut Self) -> Op) -> Op {
        std::iter::repeat_with(|| draw(self)).find(|op| op.exists()).unwrap()
    }

    /// Emits `op`, with random operands after those that are given, and offers its results.
    pub fn apply(&mut self, op: Op, given: &[String]) {
        let (signature, mut args) = (op.signature().unwrap(), given.to_vec());
        let shows_bits = matches!(op, Op::Bitcast { .. } | Op::Store(_) | Op::Atomic(..));
        for &ty in signature.args.iter().skip(given.len()) {
            args.push(if shows_bits { self.exact_operand(ty) } else { self.operand(ty) });
        }
        let may_have_guard = matches!(op, Op::Load(_) | Op::Store(_) | Op::Atomic(..));
        let guard = (may_have_guard && self.one_in(3)).then(|| (self.operand(Type::Pred), self.rng.bool()));
        let prefix =
            guard.as_ref().map(|(pred, negated)| format!("@{}{pred} ", if *negated { "!" } else { "" }));
        let results: Vec<_> = signature.results.iter().map(|_| self.fresh()).collect();
        let assignment = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
        self.emit(format!("{}{assignment}{op} {}", prefix.unwrap_or_default(), args.join(", ")));
        // Stray stores race, so what is read back must steer nothing.
        if self.mode == Mode::Strays && may_have_guard {
            return results
                .iter()
                .zip(signature.results)
                .for_each(|(result, ty)| self.publish_as(result, ty));
        }
        for (result, ty) in results.into_iter().zip(signature.results) {
            // A lane that fails the guard has no result.
            let result = match guard.as_ref().filter(|_| self.mode.is_exact()) {
                Some((pred, false)) => self.value(format!("selp.{ty} {result}, undef, {pred}")),
                Some((pred, true)) => self.value(format!("selp.{ty} undef, {result}, {pred}")),
                None => result,
            };
            self.visible.push((Kind::Data(ty), result));
        }
    }

    fn arithmetic(&mut self) {
        let op = match self.rng.u8(..16) {
            0 | 1 => self.existing(|it| Op::Unary(it.any(), it.any())),
            2 => self.existing(|it| Op::Fma(it.any())),
            3..6 => self.existing(|it| Op::Compare(it.any(), it.any())),
            6 => Op::Select(self.any()),
            7 | 8 => self.existing(|it| Op::Convert { to: it.any(), from: it.any() }),
            9 => self.existing(|it| Op::Bitcast { to: it.any(), from: it.any() }),
            10 if self.one_in(2) => Op::PtrAdd,
            10 => Op::Special(self.special()),
            _ => self.existing(|it| Op::Binary(it.any(), it.any())),
        };
        match op {
            Op::Unary(UnaryOp::RsqrtApprox, _) if self.mode.is_exact() => self.arithmetic(),
            _ => self.apply(op, &[]),
        }
    }

    fn special(&mut self) -> Special {
        use Special::*;
        let axis = self.any();
        self.pick(&[ThreadIdx(axis), BlockDim(axis), BlockIdx(axis), GridDim(axis), LaneId, WarpSize])
    }

    fn cooperate(&mut self) {
        // Elsewhere, who takes part depends on scheduling.
        let may_exchange = self.is_converged || !self.mode.is_exact();
        let op = match self.rng.u8(..8) {
            0 => Op::Fence(self.any()),
            1 if may_exchange => Op::BarrierReduce(self.any()),
            2 if may_exchange => Op::ActiveMask,
            3 if may_exchange => Op::Vote(self.any()),
            4 | 5 if may_exchange => self.existing(|it| Op::Shuffle(it.any(), it.any())),
            6 => Op::SyncWarp,
            _ => Op::Barrier,
        };
        let types = op.signature().unwrap().args;
        let whole_warp = self.mode.is_exact() || self.one_in(2);
        let mut operand = |&ty| if ty == Type::I64 && whole_warp { "-1".into() } else { self.operand(ty) };
        let args: Vec<_> = types.iter().map(&mut operand).collect();
        self.apply(op, &args);
    }

    /// Any function may call any other, since each returns at once when `%depth` runs out.
    fn call(&mut self) {
        let index = self.rng.usize(..self.functions.len());
        let (result, params) = self.functions[index].clone();
        let (depth, lent) = (self.value("sub.s32 %depth, 1".into()), self.operand_of(Kind::Home));
        let rest: String = params.into_iter().map(|ty| format!(", {}", self.operand(ty))).collect();
        let call = format!("call f{index}, %out, %host, %n, %s, {depth}, {lent}{rest}");
        let Some(ty) = result else { return self.emit(call) };
        let value = self.value(call);
        self.visible.push((Kind::Data(ty), value));
    }

    fn service(&mut self) {
        let (service, pointer) = (self.any(), self.wild_pointer());
        let ends_the_launch = self.one_in(4);
        match (self.rng.u8(..4), service) {
            (0, _) => self.printf(pointer),
            (1, Service::BadCall) if ends_the_launch => self.apply(Op::AssertFail, &[pointer]),
            (1, Service::StackOverflow) if ends_the_launch => self.apply(Op::Trap, &[]),
            // A random shape could be a grid that takes years.
            (_, Service::Launch) if self.one_in(3) => self.apply(Op::Service(service), &[pointer]),
            (_, Service::Launch) => {
                self.apply(Op::Service(service), &["$name".into(), "$config".into(), pointer])
            }
            (_, Service::Free | Service::BadCall) if ends_the_launch => {
                self.apply(Op::Service(service), &[pointer])
            }
            (_, Service::BadCall | Service::StackOverflow) if !ends_the_launch => self.apply(Op::Clock, &[]),
            _ => self.apply(Op::Service(service), &[]),
        }
    }

    fn printf(&mut self, pointer: String) {
        let mut args = vec![if self.one_in(4) { pointer } else { "$format".into() }];
        for _ in 0..self.rng.usize(..9) {
            let ty = self.pick(&[Type::I32, Type::I64, Type::F64, Type::Ptr]);
            let operand = if ty == Type::Ptr { self.wild_pointer() } else { self.operand(ty) };
            args.push(if operand.starts_with(['%', '$', '&']) { operand } else { format!("{ty} {operand}") });
        }
        self.apply(Op::Printf, &args);
    }
}
