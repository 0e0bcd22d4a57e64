"""minicuda's IR as Python objects, and the analyses that the exercises share.

A function is a list of blocks, and the first is its entry. A block has its phis, then its other
instructions, then one `bra` or `ret`. Each register is defined once, before every use (SSA).

    %5 = add.s32 %i, 4                Inst("add.s32", ["%5"], ["%i", 4])
    @!%p st.global.s32 [%8], %5       Inst("st.global.s32", [], ["%8", "%5"], guard="!%p")
    %x = phi.i32 [bb1: 0], [bb2: %5]  Inst("phi.i32", ["%x"], [0, "%5"], ["bb1", "bb2"])
    bra %p, bb1, bb2                  Inst("bra", [], ["%p"], ["bb1", "bb2"])

Grading uses a fresh copy of this file, so keep helpers of your own in your pass.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Union

# A register such as "%5", another name such as "$tile" or "undef", or a constant.
Operand = Union[str, int, float, bool]

PURE = {
    *("add", "sub", "mul", "div", "rem", "min", "max", "fma", "neg", "abs"),
    *("and", "or", "xor", "not", "shl", "shr", "popc", "clz", "brev"),
    *("sqrt", "rsqrt", "floor", "ceil", "trunc", "rint", "setp", "selp", "cvt", "mov"),
}


@dataclass(eq=False)
class Inst:
    op: str
    results: list[str] = field(default_factory=list)
    args: list[Operand] = field(default_factory=list)
    # A branch's targets, or the block that each of a phi's operands comes from.
    labels: list[str] = field(default_factory=list)
    # "%p" or "!%p", on a load, a store or an atomic. Lanes for which it is false do nothing.
    guard: str | None = None
    callee: str | None = None
    reconverge: str | None = None
    loc: str | None = None
    source: str | None = None

    @property
    def name(self) -> str:
        """The "add" of "add.s32"."""
        return self.op.split(".")[0]

    def is_pure(self) -> bool:
        """Whether it only computes a result from its operands. Such an instruction cannot fault.

        A load is not pure, since it depends on memory. Nor is a phi, which depends on the way in.
        """
        return self.name in PURE

    def uses(self) -> list[str]:
        """The registers that it reads, including its guard."""
        operands = [*self.args, (self.guard or "").lstrip("!")]
        return [it for it in operands if isinstance(it, str) and it.startswith("%")]


@dataclass(eq=False)
class Block:
    label: str
    insts: list[Inst]

    def phis(self) -> list[Inst]:
        return [inst for inst in self.insts if inst.name == "phi"]

    def successors(self) -> list[str]:
        return self.insts[-1].labels


@dataclass
class Loop:
    """The only way into a loop is through its header, which is one of its blocks."""

    header: Block
    blocks: list[Block]


@dataclass
class Function:
    blocks: list[Block]

    def block(self, label: str) -> Block:
        return next(block for block in self.blocks if block.label == label)

    def insts(self) -> list[Inst]:
        return [inst for block in self.blocks for inst in block.insts]

    def predecessors(self, block: Block) -> list[Block]:
        return [other for other in self.blocks if block.label in other.successors()]

    def replace_uses(self, register: str, value: Operand) -> None:
        """Makes everything that reads `register` read `value` instead."""
        for inst in self.insts():
            inst.args = [value if arg == register else arg for arg in inst.args]
            if inst.guard and inst.guard.lstrip("!") == register:
                text = value if isinstance(value, str) else json.dumps(value)
                inst.guard = inst.guard.replace(register, text)

    def in_order(self) -> list[Block]:
        """The blocks in reverse postorder, so that each comes after all that dominate it."""
        seen: set[str] = set()
        finished: list[Block] = []

        def visit(block: Block) -> None:
            seen.add(block.label)
            for label in reversed(block.successors()):
                if label not in seen:
                    visit(self.block(label))
            finished.append(block)

        visit(self.blocks[0])
        return finished[::-1]

    def dominators(self) -> dict[Block, set[Block]]:
        """For each block, those that every path to it goes through. It is one of them itself."""
        entry, *rest = self.in_order()
        found = {entry: {entry}, **{block: {entry, *rest} for block in rest}}
        changed = True
        while changed:
            changed = False
            for block in rest:
                ways_in = [found[it] for it in self.predecessors(block) if it in found]
                common = {block} | set.intersection(*ways_in)
                changed |= common != found[block]
                found[block] = common
        return found

    def loops(self) -> list[Loop]:
        """The natural loops, inner ones first. Each has its blocks as `in_order` has them."""
        dominators, order = self.dominators(), self.in_order()
        loops = []
        for header in order:
            # An edge to a block's own dominator goes back. The loop is all that leads to one.
            work = [it for it in self.predecessors(header) if header in dominators.get(it, ())]
            if not work:
                continue
            inside = {header}
            while work:
                block = work.pop()
                if block not in inside:
                    inside.add(block)
                    work += self.predecessors(block)
            loops.append(Loop(header, [block for block in order if block in inside]))
        return sorted(loops, key=lambda loop: len(loop.blocks))


def run(transform: Callable[[Function], None]) -> None:
    """Reads a module, lets `transform` change each function, and prints the module.

    Standard output is taken, so debug with `print(..., file=sys.stderr)`.
    """
    module = json.load(sys.stdin)
    for raw in module["functions"]:
        blocks = [Block(it["label"], [Inst(**i) for i in it["insts"]]) for it in raw["blocks"]]
        function = Function(blocks)
        transform(function)
        raw["blocks"] = function.blocks
    json.dump(module, sys.stdout, default=vars)
