"""Tables that set the allocators side by side in special cases, each running alone."""

from statistics import median
from typing import Callable

from bench_setup import Setup
from contenders import GUARDED, UNSAMPLED, Contender
from results import Comparison

MEMORY_CASES = ["many-threads", "thread-pool", "sparse-buffers", "survivors", "burst-beside-heap"]
PAUSE_CASES = ["freed-alternately", "freed-in-one-piece", "sleeping-threads"]


def compared(setup: Setup) -> list[Contender]:
    return [each for each in setup.contenders if each.name not in (UNSAMPLED, GUARDED)]


def memory(setup: Setup) -> Comparison:
    contenders = compared(setup)
    lines = [["Case", "Held", *(each.name for each in contenders)]]
    for case in MEMORY_CASES:
        runs = [setup.probe(each, "footprint", case, setup.percent) for each in contenders]
        held = median(held for (held,), _ in runs)
        lines.append([case, f"{held:,.0f}", *(f"{resident:,.0f}" for _, (resident,) in runs)])
    return Comparison("RSS in MiB, beside what the program holds.", lines)


def pauses(setup: Setup) -> Comparison:
    contenders = compared(setup)
    lines = [["Case", *(each.name for each in contenders)]]
    for case in PAUSE_CASES:
        # By round, then by contender: the percentile and the maximum.
        rounds = [
            [setup.probe(each, "pauses", case, setup.percent) for each in contenders]
            for _ in range(setup.rounds)
        ]
        for index, figure in enumerate(("p99.99", "maximum")):
            medians = (median(run[index][0] for run in runs) for runs in zip(*rounds))
            lines.append([f"{case}, {figure}", *(f"{each:,.0f}" for each in medians)])
    return Comparison("CPU time in one small `malloc` or `free`, in microseconds.", lines)


COMPARISONS: dict[str, Callable[[Setup], Comparison]] = {"memory": memory, "pauses": pauses}
