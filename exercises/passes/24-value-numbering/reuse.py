"""Value numbering: compute each value once.

In SSA a register never changes, so two pure instructions with the same `op` and `args` give the
same value, and the second can use the result of the first. That may make later ones equal too.

The first must be sure to have run: its block must dominate the second's, which means that every
path to the second goes through it. One arm of an `if` does not dominate the other. And two loads
of one address need not be equal, since something may have been stored between them.

The budgets count the instructions that the programs run after your pass. To meet them, reuse
values across blocks, and know that `a * b` is `b * a`, and likewise for `add`, `and`, `or`, `xor`.

Try it on a program in this folder:

    minicuda ir repeats.cu --passes 'exec-json:python3 reuse.py' --diff --validate
"""

import simt


def reuse(function: simt.Function) -> None:
    # TODO: keep a table of the values computed so far, and of the blocks that compute them.
    for block in function.in_order():
        for inst in list(block.insts):
            # TODO: if a block in `function.dominators()[block]` has this value, use that.
            pass


simt.run(reuse)
