"""Shares equal pure computations, where one dominates the other."""

import simt

COMMUTATIVE = {"add", "mul", "and", "or", "xor"}


def key_of(inst: simt.Inst) -> tuple[str, ...]:
    args = [repr(arg) for arg in inst.args]
    return (inst.op, *(sorted(args) if inst.name in COMMUTATIVE else args))


def reuse(function: simt.Function) -> None:
    dominators = function.dominators()
    known: dict[tuple[str, ...], list[tuple[simt.Block, str]]] = {}
    for block in function.in_order():
        for inst in [it for it in block.insts if it.is_pure()]:
            places = known.setdefault(key_of(inst), [])
            earlier = [register for home, register in places if home in dominators[block]]
            if earlier:
                function.replace_uses(inst.results[0], earlier[0])
                block.insts.remove(inst)
            else:
                places.append((block, inst.results[0]))


simt.run(reuse)
