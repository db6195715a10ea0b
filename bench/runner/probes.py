"""Measurements of one cost each, apart from the races between allocators."""

import time
from statistics import geometric_mean, median
from typing import Callable

import instructions
from bench_setup import Setup
from contenders import GLIBC, UNSAMPLED, Contender, output_of
from results import Row, at_most, ratio
from workloads import PROGRAMS

SAMPLE_LIMIT_NANOSECONDS = 250
HEAPTRACK_SHARE_LIMIT = 1 / 3
TWO_THREAD_SPEEDUP = 1.5  # halfway between taking turns and running side by side
STARTUP_LIMIT_MILLISECONDS = 0.5
STARTUP_LIMIT_MIB = 1
STALL_LIMIT_MILLISECONDS = 1
PRINT_LIMIT_SECONDS = 0.5


def columns(setup: Setup, contender: Contender, name: str, *arguments: object) -> list[list[float]]:
    """Runs a probe that prints one line of figures for each repeat."""
    printed = output_of([str(setup.built / name), *map(str, arguments)], contender.environment())
    lines = (line.split() for line in printed.splitlines())
    return [list(map(float, column)) for column in zip(*lines)]


def sample(setup: Setup) -> list[Row]:
    rows = []
    for stacks, label in ((1, "one 20-frame stack"), (8, "eight 20-frame stacks in turn")):
        figures = columns(setup, setup.ours, "sample_cost", stacks, setup.scaled(100_000))
        every, sparse, libunwind = (median(column) for column in figures)
        rows += [
            at_most(
                f"A sample and its free, {label}", every, SAMPLE_LIMIT_NANOSECONDS, "{:.0f} ns"
            ),
            Row("The same when one allocation in 16 is sampled", f"{sparse:.0f} ns"),
            Row("libunwind's unw_backtrace alone, there", f"{libunwind:.0f} ns"),
        ]
    return rows


def heaptrack(setup: Setup) -> list[Row]:
    traced = Contender("heaptrack", wrapper=["heaptrack", "-o", str(setup.scratch / "trace")])
    exact = setup.ours.at_rate(1)
    rows, added, added_by_heaptrack, slowdowns = [], 0.0, 0.0, []
    for workload in (each for each in setup.workloads if each.kind == PROGRAMS):
        race = setup.race(workload, [exact, setup.ours.at_rate(0), traced, Contender(GLIBC)])
        ours, theirs = (
            median(on - off for on, off in zip(race.seconds[name], race.seconds[base]))
            for name, base in ((exact.name, UNSAMPLED), (traced.name, GLIBC))
        )
        subject = f"Time that rate 1 / heaptrack adds to {workload.name}"
        rows.append(Row(subject, f"{ours:.2f} s / {theirs:.2f} s"))
        added, added_by_heaptrack = added + ours, added_by_heaptrack + theirs
        slowdowns.append(ratio(race.seconds, exact.name, GLIBC))
    if not rows:
        return []
    subject = "Time that rate 1 adds to those, as a share of heaptrack's"
    return rows + [
        at_most(subject, added / added_by_heaptrack, HEAPTRACK_SHARE_LIMIT, "{:.2f}"),
        Row("Their time at rate 1 against glibc, geomean", f"{geometric_mean(slowdowns):.2f}"),
    ]


def threads(setup: Setup) -> list[Row]:
    exact, unsampled = (
        median(columns(setup, setup.ours.at_rate(rate), "two_threads", setup.scaled(steps))[0])
        for rate, steps in ((1, 500_000), (0, 10_000_000))
    )
    subject = "Two threads' throughput against one's, at rate 1"
    target = f"at least {TWO_THREAD_SPEEDUP:.2f}"
    return [
        Row(subject, f"{exact:.2f}", target, exact >= TWO_THREAD_SPEEDUP),
        Row("The same at rate 0", f"{unsampled:.2f}"),
    ]


def startup(setup: Setup) -> list[Row]:
    def run(contender: Contender) -> tuple[float, float]:
        start = time.perf_counter()
        printed = output_of([str(setup.built / "trivial")], contender.environment())
        return (time.perf_counter() - start) * 1000, int(printed.split()[0]) / 1024

    pairs = [(run(setup.ours), run(Contender(GLIBC))) for _ in range(setup.scaled(500))]
    added, peak = (median(ours[index] - base[index] for ours, base in pairs) for index in (0, 1))
    return [
        at_most(
            "A trivial process's time over glibc", added, STARTUP_LIMIT_MILLISECONDS, "{:.2f} ms"
        ),
        at_most("Its peak RSS over glibc", peak, STARTUP_LIMIT_MIB, "{:.2f} MiB"),
    ]


def stall(setup: Setup) -> list[Row]:
    mib, dump = setup.scaled(4096), setup.scratch / "dump.pb.gz"
    figures = columns(setup, setup.ours, "dump_stall", mib, dump)
    durations, stalls, with_preemption, controls, controls_with_preemption = figures
    subject = f"A thread's longest stall during a dump of {mib:,} MiB, median of {len(stalls)}"
    return [
        at_most(subject, median(stalls), STALL_LIMIT_MILLISECONDS, "{:.2f} ms"),
        Row("The same with no dump", f"{median(controls):.2f} ms"),
        Row(
            "The worst of all, preemption included, dump / no dump",
            f"{max(with_preemption):.2f} ms / {max(controls_with_preemption):.2f} ms",
        ),
        Row("The dump itself", f"{median(durations):.0f} ms"),
    ]


def printing(setup: Setup) -> list[Row]:
    chunks, stacks = setup.scaled(1_000_000), min(setup.scaled(65_536), 65_536)
    figures = columns(setup, setup.ours.at_rate(1), "print_time", chunks, stacks)
    return [
        at_most(
            f"profalloc_print_profile({percent}), {chunks:,} chunks over {stacks:,} stacks",
            median(seconds),
            PRINT_LIMIT_SECONDS,
            "{:.2f} s",
        )
        for percent, seconds in zip((0, 100), figures)
    ]


PROBES: dict[str, Callable[[Setup], list[Row]]] = {
    "fast-paths": instructions.fast_paths,
    "growth": instructions.growth,
    "sample": sample,
    "heaptrack": heaptrack,
    "threads": threads,
    "startup": startup,
    "stall": stall,
    "print": printing,
}
