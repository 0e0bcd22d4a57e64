"""Loop-invariant code motion: take out of a loop what is the same in every round.

An instruction is invariant if none of the registers that it uses is defined in the loop. Move it
to the end of the block that comes before the loop, just ahead of the branch. That may make others
invariant, and what leaves an inner loop may be able to leave the outer one too.

It will now run even if the loop has no rounds, or if it was under an `if`. That does no harm to a
pure instruction: in this IR even a division by zero has a result. A load is another matter: it
may fault, or the loop may change what it reads.

The budgets count the instructions that the programs run after your pass.

Try it on a program in this folder:

    minicuda ir ramp.cu --passes 'exec-json:python3 hoist.py' --diff --validate
"""

import simt


def hoist_from(function: simt.Function, loop: simt.Loop) -> None:
    # TODO: find the predecessor of `loop.header` that is outside the loop, if it has just one.
    # TODO: move the invariant instructions of `loop.blocks` there, keeping their order.
    pass


def hoist(function: simt.Function) -> None:
    for loop in function.loops():
        hoist_from(function, loop)


simt.run(hoist)
