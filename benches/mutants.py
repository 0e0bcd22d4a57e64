"""Take one barrier, guard or initialisation at a time out of correct programs, and check them."""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

TYPES = r"(?:unsigned(?: int)?|int|float|double|long long|bool)"
# What to find in a line, and what to leave of it.
DEVICE_EDITS = [
    ("barrier", r"(?:__sync(?:threads|warp)|__threadfence|\w+\.sync)\(\w*\);", ";"),
    ("guard", r"\bif \([^;{]*[<>][^;{]*\) return;", ";"),
    ("guard", r"\bif \((?:[^();]|\([^();]*\))* (?:<|>=?) (?:[^();]|\([^();]*\))*\)(?! return)", "if (true)"),
    ("guard", r"(?<=[( ])\w+ (?:<|>=?) \w+(?= \? | && )", "true"),
    ("initialisation", rf"(?<!const )(?<!for \()\b({TYPES} \w+(?:\[\w+\])?) = (?:0|0\.0f?|0u|{{0?}});", r"\1;"),
    ("initialisation", r"\b\w+\[[^;=]*\] = 0(?:\.0f?)?;", ";"),
]  # fmt: skip
HOST_EDITS = [
    ("initialisation", r"\bcudaMemset\((?:[^();]|\([^();]*\))*\)", "cudaSuccess"),
    ("initialisation", r"\bcudaMemcpy\([^;]*HostToDevice\)", "cudaSuccess"),
    ("barrier", r"\bcudaStreamWaitEvent\([^();]*\)", "cudaSuccess"),
]
OUTCOMES = ["reported", "wrong result only", "no effect", "invalid"]


class Mutant(NamedTuple):
    path: Path
    line: int
    kind: str
    source: str


def mutants(path: Path) -> Iterator[Mutant]:
    lines = path.read_text().splitlines()
    is_device = False
    for index, line in enumerate(lines):
        is_device |= bool(re.search(r"__(global|device)__.*\(.*[{,]$", line))
        for kind, pattern, rest in DEVICE_EDITS if is_device else HOST_EDITS:
            for found in re.finditer(pattern, line.split("//")[0]):
                edited = line[: found.start()] + found.expand(rest) + line[found.end() :]
                source = "\n".join([*lines[:index], edited, *lines[index + 1 :], ""])
                yield Mutant(path, index + 1, kind, source)
        is_device &= not line.startswith("}")


def outcome(minicuda: str, mutant: Mutant) -> str:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, mutant.path.name)
        file.write_text(mutant.source)
        command = [minicuda, "check", "--message-format=json", f"-I{mutant.path.parent}", str(file)]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
        except subprocess.TimeoutExpired:
            return "wrong result only"
    found = [json.loads(line) for line in done.stderr.splitlines() if line.startswith('{"code"')]
    errors = [it for it in found if it["severity"] == "error"]
    if any("in kernel" in (it["label"] or "") or it["code"] == "race" for it in errors):
        return "reported"
    if errors:
        return "reported" if errors[0]["code"] == "barrier-divergence" else "invalid"
    return "wrong result only" if done.returncode else "no effect"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minicuda", help="the executable to try")
    parser.add_argument(
        "folders", type=Path, nargs="+", help="of programs that check their results"
    )
    args = parser.parse_args()
    files = [path for folder in args.folders for path in sorted(folder.glob("*.cu"))]
    everything = [mutant for path in files for mutant in mutants(path)]

    counts: Counter[tuple[str, str]] = Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for mutant, result in zip(
            everything, pool.map(partial(outcome, args.minicuda), everything)
        ):
            counts[mutant.kind, result] += 1
            if result != "reported":
                print(f"{mutant.path}:{mutant.line}: {mutant.kind}: {result}", flush=True)
    for kind in sorted({mutant.kind for mutant in everything}):
        print(f"{kind}: " + ", ".join(f"{counts[kind, result]} {result}" for result in OUTCOMES))


if __name__ == "__main__":
    main()
