"""Counts the allocator's instructions with callgrind, which leaves malloc in place."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from bench_setup import Setup
from contenders import BenchError, output_of
from results import Row

STEPS = 200_000
BASE_SHAPE = {"live chunks": 10_000, "threads": 2, "sites": 100}


def outside_program(profile: Path, program: Path) -> Counter[str]:
    """How many instructions ran in each object but the program."""
    counts: Counter[str] = Counter()
    current_object, previous = "", ""
    for line in profile.read_text().splitlines():
        if line.startswith("ob="):
            current_object = line.removeprefix("ob=")
        # The line after a call holds the callee's total, which is also counted where it ran.
        elif re.fullmatch(r"0x\w+ \d+", line) and not previous.startswith("calls="):
            if current_object not in (str(program), "???"):  # the second is the PLT
                counts[current_object] += int(line.split()[1])
        previous = line
    return counts


def count_instructions(setup: Setup, arguments: list[int]) -> int:
    """Those of the operations probe after its set-up."""
    program = setup.built / "operations"
    with tempfile.TemporaryDirectory() as directory:
        output_of(
            ["valgrind", "--tool=callgrind", f"--callgrind-out-file={directory}/phase"]
            + ["--dump-before=end_phase", "--dump-instr=yes", "--dump-line=no", "--skip-plt=no"]
            + ["--compress-strings=no", "--compress-pos=no", str(program), *map(str, arguments)],
            setup.ours.environment() | {"PROFALLOC_SEED": "1", "LD_BIND_NOW": "1"},
        )
        counts = outside_program(Path(directory, "phase.2"), program)
    if str(setup.ours.library) not in counts:
        raise BenchError(f"callgrind saw no instruction of {setup.ours.library}")
    return counts.total()


def growth(setup: Setup) -> list[Row]:
    steps = setup.scaled(STEPS)

    def per_step(shape: dict[str, int]) -> float:
        chunks, threads, sites = shape.values()
        return count_instructions(setup, [steps, setup.scaled(chunks), threads, sites]) / steps

    base = per_step(BASE_SHAPE)
    rows = []
    for name, count in BASE_SHAPE.items():
        tenfold = per_step(BASE_SHAPE | {name: 10 * count})
        subject = f"Instructions per free and malloc, {count:,} / {10 * count:,} {name}"
        rows.append(Row(subject, f"{base:.1f} / {tenfold:.1f}"))
    return rows
