"""Moves pure, invariant instructions to the block before their loop."""

import simt


def hoist(function: simt.Function) -> None:
    for loop in function.loops():
        ways_in = [it for it in function.predecessors(loop.header) if it not in loop.blocks]
        if len(ways_in) != 1:
            continue
        inside = {it for block in loop.blocks for inst in block.insts for it in inst.results}
        for block in loop.blocks:
            for inst in list(block.insts):
                if inst.is_pure() and inside.isdisjoint(inst.uses()):
                    block.insts.remove(inst)
                    ways_in[0].insts.insert(-1, inst)
                    inside.difference_update(inst.results)


simt.run(hoist)
