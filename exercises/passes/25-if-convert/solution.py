"""Turns branches whose arms are single blocks into guards and `selp`."""

import simt


def can_move(inst: simt.Inst) -> bool:
    if inst.name in ("ld", "st", "atom"):
        return inst.guard is None
    return inst.is_pure()


def way_out(function: simt.Function, head: simt.Block, label: str) -> tuple[simt.Block, str]:
    """The last block on one side of the branch, which is `head` if it has no arm, and its target."""
    block = function.block(label)
    is_arm = function.predecessors(block) == [head] and len(block.successors()) == 1
    if is_arm and all(can_move(inst) for inst in block.insts[:-1]):
        return block, block.successors()[0]
    return head, label


def convert(function: simt.Function, head: simt.Block) -> bool:
    branch = head.insts[-1]
    if branch.op != "bra" or len(set(branch.labels)) != 2:
        return False
    (yes, target), (no, other) = (way_out(function, head, label) for label in branch.labels)
    join, test = function.block(target), branch.args[0]
    if target != other or len(function.predecessors(join)) != 2 or not isinstance(test, str):
        return False
    head.insts.pop()
    for arm, guard in (yes, test), (no, f"!{test}"):
        if arm is not head:
            for inst in arm.insts[:-1]:
                inst.guard = None if inst.is_pure() else guard
                head.insts.append(inst)
            function.blocks.remove(arm)
    for phi in join.phis():
        values = dict(zip(phi.labels, phi.args))
        choice = [values[yes.label], values[no.label], test]
        head.insts.append(
            simt.Inst(phi.op.replace("phi", "selp"), phi.results, choice, loc=phi.loc)
        )
        join.insts.remove(phi)
    head.insts.append(simt.Inst("bra", labels=[target], loc=branch.loc))
    return True


def flatten(function: simt.Function) -> None:
    while any(convert(function, head) for head in function.blocks):
        continue


simt.run(flatten)
