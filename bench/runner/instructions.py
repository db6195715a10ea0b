"""Counts the allocator's instructions with callgrind, which leaves malloc in place."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from bench_setup import Setup
from contenders import BenchError, Contender, output_of
from results import Row

STEPS = 200_000
BASE_SHAPE = {"live chunks": 10_000, "threads": 2, "sites": 100}
FLAT_LIMIT = 1.10


def outside_program(profile: Path, program: Path) -> Counter[tuple[str, str]]:
    """How often each instruction ran, by object and address, but for the program's own."""
    counts: Counter[tuple[str, str]] = Counter()
    current_object, previous = "", ""
    for line in profile.read_text().splitlines():
        if line.startswith("ob="):
            current_object = line.removeprefix("ob=")
        # The line after a call holds the callee's total, which is also counted where it ran.
        elif re.fullmatch(r"0x\w+ \d+", line) and not previous.startswith("calls="):
            address, count = line.split()
            if current_object not in (str(program), "???"):  # the second is the PLT
                counts[current_object, address] += int(count)
        previous = line
    return counts


def count_phases(
    setup: Setup, contender: Contender, arguments: list[int]
) -> list[Counter[tuple[str, str]]]:
    """The instructions of each phase of the operations probe after its set-up."""
    program = setup.built / "operations"
    with tempfile.TemporaryDirectory() as directory:
        output_of(
            ["valgrind", "--tool=callgrind", f"--callgrind-out-file={directory}/phase"]
            + ["--dump-before=end_phase", "--dump-instr=yes", "--dump-line=no", "--skip-plt=no"]
            + ["--compress-strings=no", "--compress-pos=no", str(program), *map(str, arguments)],
            contender.environment() | {"PROFALLOC_SEED": "1", "LD_BIND_NOW": "1"},
        )
        profiles = sorted(Path(directory).glob("phase.*"))[1:]
        phases = [outside_program(profile, program) for profile in profiles]
    if not any(name == str(contender.library) for phase in phases for name, _ in phase):
        raise BenchError(f"callgrind saw no instruction of {contender.library}")
    return phases


def fast_paths(setup: Setup) -> list[Row]:
    """A fast path is the instructions that run in most calls."""
    calls = setup.scaled(STEPS)
    sampled = count_phases(setup, setup.ours, [calls])
    unsampled = count_phases(setup, setup.ours.at_rate(0), [calls])
    rows = []
    for function, *phases in zip(("malloc", "free"), sampled, unsampled):
        on, off = (sum(count > calls / 2 for count in phase.values()) for phase in phases)
        subject = f"Instructions in {function}'s fast path, default sampling / rate 0"
        rows.append(Row(subject, f"{on} / {off}", "none added", on <= off))
        means = " / ".join(f"{phase.total() / calls:.1f}" for phase in phases)
        rows.append(Row(f"The mean per {function}, slow paths included", means))
    return rows


def growth(setup: Setup) -> list[Row]:
    steps = setup.scaled(STEPS)

    def per_step(shape: dict[str, int]) -> float:
        chunks, threads, sites = shape.values()
        (phase,) = count_phases(setup, setup.ours, [steps, setup.scaled(chunks), threads, sites])
        return phase.total() / steps

    base = per_step(BASE_SHAPE)
    rows = []
    for name, count in BASE_SHAPE.items():
        tenfold = per_step(BASE_SHAPE | {name: 10 * count})
        rows.append(
            Row(
                f"Instructions per free and malloc, {count:,} / {10 * count:,} {name}",
                f"{base:.1f} / {tenfold:.1f}",
                f"at most {FLAT_LIMIT - 1:+.0%}",
                tenfold <= base * FLAT_LIMIT,
            )
        )
    return rows
