"""If-conversion: run both sides of a short branch, and choose afterwards.

A warp whose lanes disagree runs both sides anyway, and pays for the branches too. So turn

    head: bra %p, yes, no               head: %a = add.s32 %x, 1
    yes:  %a = add.s32 %x, 1                  @!%p st.global.s32 [%q], 0
          bra join               into         %v = selp.i32 %a, %x, %p
    no:   st.global.s32 [%q], 0               bra join
          bra join
    join: %v = phi.i32 [yes: %a], [no: %x]

An `if` with no `else` has one arm, and its other edge goes straight from `head` to `join`.
Pure instructions may run in every lane. A load, a store or an atomic needs a guard. Nothing else
can have one, so a branch must stay if it is round a barrier. A `bra.uni` never diverges: leave it.

The budgets count divergent branches and instructions. minicuda's `simplify-cfg` runs after your
pass, and merges `head` with `join`.

Try it on a program in this folder:

    minicuda ir values.cu --passes 'exec-json:python3 flatten.py,simplify-cfg' --diff --validate
"""

import simt


def convert(function: simt.Function, head: simt.Block) -> bool:
    """Flattens the branch that ends `head`, if it can, and says whether it did."""
    # TODO: find the arms and the join. Give up on any other shape.
    # TODO: move the arms' instructions into `head`, with guards where they need them.
    # TODO: turn the join's phis into `selp`, jump to the join, and remove the arms.
    return False


def flatten(function: simt.Function) -> None:
    while any(convert(function, block) for block in function.blocks):
        pass


simt.run(flatten)
