//! The values that cross a barrier: stored as one region ends, and restored as the next begins.

use minicuda_compiler::ir::{Inst, Op};
use smallvec::smallvec;

use super::affine::Lanes;
use super::formats::saved_as;
use super::strip::{Mask, Results, Strip};
use crate::jit::lanes::{LaneOp, Memory, Reg, Ty};
use crate::jit::regions::{Home, SaveId};

impl Strip<'_, '_> {
    pub fn access_save(&mut self, save: SaveId, inst: &Inst, mask: &Mask) -> Results {
        if let Op::Load(_) = inst.op {
            return smallvec![self.restore(save)];
        }
        let value = self.operand(inst.args[1]);
        let offset = self.setting.workspace.saves[save];
        match self.setting.plan.saves[save].home {
            Home::Nowhere => {}
            Home::Uniform => {
                let reg = self.as_uniform(&value);
                self.build.write_workspace(offset, reg);
            }
            Home::PerLane => {
                let (old, new) = (self.restore(save), self.vectors(&value));
                for (pack, old) in self.vectors(&old).into_iter().enumerate() {
                    let blended = self.build.select(mask.packs[pack], new[pack], old);
                    let stored = self.build.as_number(blended);
                    let (memory, [base, index]) = self.save_place(save, pack);
                    self.build.pinned(LaneOp::Store(memory), Ty::Nothing, &[base, index, stored]);
                }
            }
        }
        Results::new()
    }

    pub fn restore(&mut self, save: SaveId) -> Lanes {
        if let Some(&reg) = self.restored.get(&save) {
            return self.uniform(reg);
        }
        let scalar = self.setting.plan.saves[save].ty.scalar();
        let packs = 0..self.packs;
        let load = |pack: usize| {
            let (memory, address) = self.save_place(save, pack);
            let stored =
                self.build.pinned(LaneOp::Load(memory), Ty::Vector(memory.scalar.register()), &address);
            self.build.as_loaded(scalar, stored)
        };
        Lanes::Vectors(packs.map(load).collect())
    }

    fn save_place(&mut self, save: SaveId, pack: usize) -> (Memory, [Reg; 2]) {
        let (workspace, ty) = (self.setting.workspace, self.setting.plan.saves[save].ty);
        let scalar = saved_as(ty);
        let offset = workspace.per_lane + pack as i32 * workspace.pack_bytes + workspace.saves[save];
        (Memory { scalar, offset }, [self.build.workspace(), self.strip_memory()])
    }
}
