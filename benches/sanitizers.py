"""Time `minicuda check --exact` beside Oclgrind, and see how its time and memory grow."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROUNDS = 3


class Work(NamedTuple):
    """One launch, as each tool spells it."""

    name: str
    threads: int
    device_bytes: int
    launch: str
    # For oclgrind-kernel: the global size, the local size and the arguments.
    simulation: list[str]


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def floats(count: int) -> str:
    return f"<size={4 * count} float fill=1>"


def saxpy(n: int) -> Work:
    blocks = -(-n // 256)
    launch = f"saxpy<<<{blocks}, 256>>>({n}, 2.5, ones({n}), ones({n}))"
    arguments = [f"<size=4 int> {n}", "<size=4 float> 2.5", floats(n), floats(n)]
    return Work("saxpy", n, 8 * n, launch, [f"{blocks * 256} 1 1", "256 1 1", *arguments])


def matmul_tiled(n: int) -> Work:
    shape = f"dim3({n // 16}, {n // 16}), dim3(16, 16)"
    launch = f"matmul_tiled<<<{shape}>>>(ones({n * n}), ones({n * n}), ones({n * n}), {n})"
    arguments = [*[floats(n * n)] * 3, f"<size=4 int> {n}"]
    return Work("matmul_tiled", n * n, 12 * n * n, launch, [f"{n} {n} 1", "16 16 1", *arguments])


def measure(command: list[str]) -> Cost:
    """The whole command, which must find nothing."""
    start = perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, cwd=HERE)
    complaints = process.stderr.read() if process.stderr else b""
    _, status, usage = os.wait4(process.pid, 0)
    if status or complaints:
        raise RuntimeError(f"{command} failed:\n{complaints.decode()}")
    return Cost(perf_counter() - start, usage.ru_maxrss * 1024)


def run_minicuda(command: list[str], work: Work) -> Cost:
    return min(
        measure([*command, f"{work.name}.cu", "--launch", work.launch]) for _ in range(ROUNDS)
    )


def run_oclgrind(work: Work) -> Cost:
    with tempfile.NamedTemporaryFile("w", suffix=".sim") as file:
        print(f"{work.name}.cl", work.name, *work.simulation, sep="\n", file=file, flush=True)
        command = ["oclgrind-kernel", "--data-races", "--uninitialized", file.name]
        return min(measure(command) for _ in range(ROUNDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minicuda", type=os.path.abspath, help="the executable to measure")
    minicuda = parser.parse_args().minicuda
    check = [minicuda, "check", "--exact"]

    print("kernel          threads  Oclgrind s  minicuda s  times faster")
    for work in saxpy(4_000_000), matmul_tiled(256):
        theirs, ours = run_oclgrind(work).seconds, run_minicuda(check, work).seconds
        print(
            f"{work.name:<13}{work.threads:>10}{theirs:>12.2f}{ours:>12.3f}{theirs / ours:>14.0f}"
        )

    print("\nsaxpy threads  seconds  shadow MB  shadow / device memory")
    for work in map(saxpy, [1_000_000, 2_000_000, 5_000_000, 10_000_000]):
        checked, plain = run_minicuda(check, work), run_minicuda([minicuda, "run"], work)
        shadow = checked.peak_bytes - plain.peak_bytes
        ratio = shadow / work.device_bytes
        print(f"{work.threads:>13}{checked.seconds:>9.3f}{shadow / 1e6:>11.1f}{ratio:>24.1f}")


if __name__ == "__main__":
    main()
