"""Marks what effects depend on, and sweeps away the rest."""

import simt


def sweep(function: simt.Function) -> None:
    definitions = {result: inst for inst in function.insts() for result in inst.results}
    work = [inst for inst in function.insts() if not inst.is_pure() and inst.name != "phi"]
    live: set[simt.Inst] = set()
    while work:
        inst = work.pop()
        if inst not in live:
            live.add(inst)
            work += [definitions[it] for it in inst.uses() if it in definitions]
    for block in function.blocks:
        block.insts = [inst for inst in block.insts if inst in live]


simt.run(sweep)
