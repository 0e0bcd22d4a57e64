//! Random loads, stores, atomics, copies and fills: within a thread's own *homes*, or through wild pointers.

use minicuda_compiler::ir::{Access, AtomicOp, Op, Space, Type};

use crate::program::{Generator, Kind, Mode};

pub const HOME_BYTES: u32 = 64;

/// Where the shared, local and param windows start.
const WINDOWS: [u64; 3] = [(b'S' as u64) << 56, (b'L' as u64) << 56, (b'P' as u64) << 56];

impl Generator {
    pub fn access(&mut self) {
        let is_wild = match self.mode {
            Mode::RaceFree => false,
            Mode::Unruly => self.one_in(8),
            Mode::WildPointers => !self.one_in(4),
            Mode::Strays => self.one_in(2),
        };
        match self.rng.u8(..11) {
            _ if is_wild => self.wild_access(),
            0 => self.atomic(),
            1 => self.copy_or_fill(),
            2..5 => self.load(),
            5..8 => self.store(),
            _ => self.access_element(),
        }
    }

    /// Mixes a value into the results, so that it matters.
    pub fn publish(&mut self) {
        let ty: Type = self.any();
        let value = self.exact_operand(ty);
        self.publish_as(&value, ty);
    }

    pub fn publish_as(&mut self, value: &str, ty: Type) {
        let (format, offset) = (ty.scalar(), 8 * self.rng.u32(..HOME_BYTES / 8));
        let address = self.value(format!("add.ptr %global, {offset}"));
        self.emit(format!("st.{format} [{address}], {value}"));
    }

    pub fn choose_home(&mut self) {
        let (a, b, pred) =
            (self.operand_of(Kind::Home), self.operand_of(Kind::Home), self.operand(Type::Pred));
        let home = self.value(format!("selp.ptr {a}, {b}, {pred}"));
        self.visible.push((Kind::Home, home));
    }

    fn load(&mut self) {
        let (base, space) = match self.rng.u8(..8) {
            0 => ("$table".into(), self.pick(&[Space::Generic, Space::Const, Space::Global])),
            1 => ("%s".into(), self.pick(&[Space::Generic, Space::Param])),
            _ => self.home(),
        };
        let access = self.shape(space);
        let address = self.within(&base, HOME_BYTES, access.size());
        self.apply(Op::Load(access), &[address]);
    }

    fn store(&mut self) {
        let (home, space) = self.home();
        let access = self.shape(space);
        let address = self.within(&home, HOME_BYTES, access.size());
        self.apply(Op::Store(access), &[address]);
    }

    /// Mostly in the element's own format, which lets `&word` be promoted.
    fn access_element(&mut self) {
        let (address, other) = (self.pick(&["&word", "%cell"]), self.shape(Space::Generic));
        let is_other = other.size() <= self.element.size() && self.one_in(3);
        let access = if is_other { other } else { Access::plain(Space::Generic, self.element) };
        let op = self.pick(&[Op::Load(access), Op::Store(access)]);
        self.apply(op, &[address.into()]);
    }

    fn atomic(&mut self) {
        let (home, space) = self.pick(&[("%global", Space::Global), ("%shared", Space::Shared)]);
        let space = self.pick(&[space, Space::Generic]);
        let op = self.existing(|it| Op::Atomic(it.any(), space, it.any()));
        match op {
            // It could leave a NaN in memory.
            Op::Atomic(AtomicOp::Add, _, format) if format.is_float() && self.mode == Mode::RaceFree => {
                self.store()
            }
            _ => {
                let address = self.within(home, HOME_BYTES, 8);
                self.apply(op, &[address]);
            }
        }
    }

    /// From the second half of one home to the first half of another, so that they cannot overlap.
    fn copy_or_fill(&mut self) {
        let ((target, to), (source, from), align) = (self.home(), self.home(), self.pick(&[1, 2, 4, 8, 16]));
        let (half, any) = (HOME_BYTES / 2, self.operand(Type::I64));
        let length = match self.one_in(3) {
            true => self.value(format!("and.u64 {any}, {}", half - 1)),
            false => self.rng.u32(..=half).to_string(),
        };
        let (op, second) = match self.one_in(2) {
            true => (Op::Copy { to, from, align }, self.value(format!("add.ptr {source}, {half}"))),
            false => (Op::Fill { to, align }, self.operand(Type::I32)),
        };
        self.apply(op, &[target, second, length]);
    }

    fn home(&mut self) -> (String, Space) {
        let home = self.operand_of(Kind::Home);
        let space = match &*home {
            "%global" => Space::Global,
            "%shared" => Space::Shared,
            "&own" => Space::Local,
            _ => Space::Generic,
        };
        (home, self.pick(&[space, Space::Generic]))
    }

    fn shape(&mut self, space: Space) -> Access {
        let (count, volatile) = (self.pick(&[1, 1, 2, 4]), self.one_in(12));
        let access = Access { space, scalar: self.any(), count, volatile };
        if Op::Load(access).exists() { access } else { self.shape(space) }
    }

    /// An aligned address of `size` bytes among the `room` at `base`.
    fn within(&mut self, base: &str, room: u32, size: u32) -> String {
        let any = self.operand(Type::I64);
        let offset = match self.one_in(3) {
            true => self.value(format!("and.u64 {any}, {}", room - size)),
            false => (self.rng.u32(..) & (room - size)).to_string(),
        };
        self.value(format!("add.ptr {base}, {offset}"))
    }

    fn wild_access(&mut self) {
        let space = |it: &mut Self| match it.any() {
            Space::Local if it.mode == Mode::Strays => Space::Generic,
            space if it.one_in(3) => space,
            _ => Space::Generic,
        };
        // A copy that is cut into accesses checks only their alignment, which may be less than it claims.
        let align = if self.mode == Mode::Strays { 1 } else { self.pick(&[1, 1, 4, 16, 64, 1 << 31]) };
        let op = self.existing(|it| {
            let (to, from) = (space(it), space(it));
            match it.rng.u8(..8) {
                0 | 1 => Op::Atomic(it.any(), to, it.any()),
                2 => Op::Copy { to, from, align },
                3 => Op::Fill { to, align },
                4 | 5 => Op::Load(it.shape(from)),
                _ => Op::Store(it.shape(to)),
            }
        });
        let addresses = if matches!(op, Op::Copy { .. }) { 2 } else { 1 };
        let addresses: Vec<_> = (0..addresses).map(|_| self.wild_pointer()).collect();
        self.apply(op, &addresses);
    }

    pub fn wild_pointer(&mut self) -> String {
        let mut pointer = self.wild_base();
        let is_in_window = ["%s", "$tile"].contains(&&*pointer);
        for _ in 0..self.rng.usize(..3) {
            let mut offset = self.wild_offset();
            // Far from its window a generic access faults, but one whose space has been inferred wraps.
            if is_in_window && self.mode == Mode::Strays {
                offset = self.value(format!("shl.s64 {offset}, 16"));
                offset = self.value(format!("shr.s64 {offset}, 16"));
            }
            pointer = self.value(format!("add.ptr {pointer}, {offset}"));
        }
        if self.one_in(6) && self.mode != Mode::Strays {
            let (home, pred) = (self.operand_of(Kind::Home), self.operand(Type::Pred));
            pointer = self.value(format!("selp.ptr {pointer}, {home}, {pred}"));
        }
        pointer
    }

    fn wild_base(&mut self) -> String {
        match self.rng.u8(..12) {
            0 => self.value("mov.ptr.i64 %host".into()),
            // The host's memory again, as an index into a real buffer.
            1 => {
                let start = self.value("mov.i64.ptr %out".into());
                let distance = self.value(format!("sub.s64 %host, {start}"));
                self.value(format!("add.ptr %out, {distance}"))
            }
            _ if self.mode == Mode::Strays => {
                self.pick(&["%out", "%out", "%cell", "%global", "%s", "$tile", "$table"]).into()
            }
            2 => self.pick(&WINDOWS).to_string(),
            3 => self.operand(Type::Ptr),
            4 => self.operand_of(Kind::Home),
            _ => self.pick(&["%out", "%out", "%s", "$tile", "$odd", "&odd", "&odd", "&own", "$table"]).into(),
        }
    }

    fn wild_offset(&mut self) -> String {
        match self.rng.u8(..6) {
            0 => self.operand(Type::I64),
            // Most objects and windows end near a power of two.
            1 | 2 => {
                let bits = if self.one_in(4) { self.rng.u32(..63) } else { self.rng.u32(..18) };
                (self.pick(&[1, 1, -1]) * (1i64 << bits) + self.pick(&[0, 0, -1, -4, -16, 16])).to_string()
            }
            _ => {
                let (any, start) = (self.operand(Type::I32), self.constant(Type::I32));
                let index = self.pick(&["%id", "%x", &any, &any]);
                let (how, format) =
                    (self.pick(&["add", "add", "sub", "xor", "mul"]), self.pick(&["s32", "u32"]));
                let index = self.value(format!("{how}.s32 {start}, {index}"));
                let index = self.value(format!("cvt.s64.{format} {index}"));
                let stride = self.pick(&[1, 4, 4, 8, 16, 16, -4, -16, 256, 4096, 1 << 32, 1 << 61, i64::MIN]);
                self.value(format!("mul.s64 {index}, {stride}"))
            }
        }
    }
}
