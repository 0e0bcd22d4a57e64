"""Measure how time and memory grow with the length of a kernel, from its text to its results."""

import argparse
import os
import resource
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

CPU_SECONDS = 60
COMMANDS = {
    "interp": ["run", "--engine", "interp"],
    "jit": ["run"],
    "check": ["check"],
    "profile": ["profile"],
}
KERNEL = """// launch: k<<<1, 64>>>(iota({elements}), zeros({elements}))
__global__ void k(const unsigned *in, unsigned *out) {{
unsigned t = threadIdx.x, x = in[t];
{body}
out[t] = x;
}}
"""


def arithmetic(lines: int) -> Iterator[str]:
    for i in range(lines):
        yield f"x = x * {2 * i + 3} + (x >> {i % 13 + 1});"


def variables(lines: int) -> Iterator[str]:
    yield "unsigned v0 = x;"
    for i in range(1, lines):
        yield f"unsigned v{i} = v{i - 1} * 3 + (v{i // 2} ^ {i});"
    yield f"x = v{lines - 1};"


def ifs(lines: int) -> Iterator[str]:
    for i in range(lines):
        yield f"if (x & {1 << i % 7}) x = x * 3 + {i};"


def memory(lines: int) -> Iterator[str]:
    for i in range(lines):
        yield f"out[t + {64 * i}] = in[t + {i}] + x;"


def loops(lines: int) -> Iterator[str]:
    for i in range(lines // 4):
        yield f"for (unsigned i = 0; i < t % 3; i++) {{\nx = x * 3 + {i};\nx ^= x >> 5;\n}}"


def switch(cases: int) -> Iterator[str]:
    yield f"switch (x * 157 % {cases}) {{"
    for i in range(cases):
        yield f"case {i}: x = x * {2 * i + 3} + 1; break;"
    yield "}"


def barriers(lines: int) -> Iterator[str]:
    yield "__shared__ unsigned s[64];"
    for i in range(lines // 4):
        yield f"s[t] = x;\n__syncthreads();\nx += s[t ^ {i % 64}] >> 1;\n__syncthreads();"


def shuffles(lines: int) -> Iterator[str]:
    for i in range(lines):
        yield f"x += __shfl_xor_sync(~0u, x, {i % 31 + 1}) >> 1;"


Shape = Callable[[int], Iterator[str]]
SHAPES: dict[str, Shape] = {
    shape.__name__: shape
    for shape in (arithmetic, variables, ifs, memory, loops, switch, barriers, shuffles)
}


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def source(shape: Shape, lines: int) -> str:
    elements = 64 * lines if shape is memory else 64
    return KERNEL.format(elements=elements, body="\n".join(shape(lines)))


def measure(command: list[str]) -> Cost | None:
    """CPU time, which other load disturbs less than wall time, and peak RSS. None if it fails."""
    child = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS)),  # noqa: PLW1509
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    cost = Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
    return cost if child.returncode == 0 else None


def cell(small: Cost | None, large: Cost | None) -> str:
    if small is None or large is None:
        return f"failed, or over {CPU_SECONDS} s"
    time = f"{large.seconds:.2f} s (×{large.seconds / small.seconds:.0f})"
    return f"{time}, {large.mebibytes:.0f} MiB (×{large.mebibytes / small.mebibytes:.1f})"


def row(program: str, name: str, lines: int, folder: Path) -> str:
    files = [folder / f"{name}-{size}.cu" for size in (lines // 10, lines)]
    for file, size in zip(files, (lines // 10, lines)):
        file.write_text(source(SHAPES[name], size))
    cells = (
        cell(*(measure([program, *command, str(file)]) for file in files))
        for command in COMMANDS.values()
    )
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minicuda", help="the binary's path")
    parser.add_argument("--lines", type=int, default=10_000, help="compared with a tenth as many")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--keep", type=Path, help="write the kernels to this folder")
    args = parser.parse_args()
    print(f"| Kernel | {' | '.join(COMMANDS)} |\n|{' --- |' * (len(COMMANDS) + 1)}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.shapes:
            print(row(args.minicuda, name, args.lines, args.keep or Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
