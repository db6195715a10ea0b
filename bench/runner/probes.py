"""Measurements of one cost each, apart from the races between allocators."""

import time
from statistics import geometric_mean, median
from typing import Callable

import instructions
from bench_setup import Setup
from contenders import GLIBC, UNSAMPLED, Contender, output_of
from results import Row, ratio
from workloads import PROGRAMS


def sample(setup: Setup) -> list[Row]:
    rows = []
    for stacks, label in ((1, "one 20-frame stack"), (8, "eight 20-frame stacks in turn")):
        figures = setup.probe(setup.ours, "sample_cost", stacks, setup.scaled(100_000))
        every, sparse, libunwind = (median(column) for column in figures)
        rows += [
            Row(f"A sample and its free, {label}", f"{every:.0f} ns"),
            Row("The same when one allocation in 16 is sampled", f"{sparse:.0f} ns"),
            Row("libunwind's unw_backtrace alone, there", f"{libunwind:.0f} ns"),
        ]
    return rows


def heaptrack(setup: Setup) -> list[Row]:
    traced = Contender("heaptrack", wrapper=["heaptrack", "-o", str(setup.scratch / "trace")])
    exact = setup.ours.at_rate(1)
    added, added_by_heaptrack, slowdowns = 0.0, 0.0, []
    for workload in (each for each in setup.workloads if each.kind == PROGRAMS):
        race = setup.race(workload, [exact, setup.ours.at_rate(0), traced, Contender(GLIBC)])
        ours, theirs = (
            median(on - off for on, off in zip(race.seconds[name], race.seconds[base]))
            for name, base in ((exact.name, UNSAMPLED), (traced.name, GLIBC))
        )
        added, added_by_heaptrack = added + ours, added_by_heaptrack + theirs
        slowdowns.append(ratio(race.seconds, exact.name, GLIBC))
    if not slowdowns:
        return []
    subject = f"Time that rate 1 adds to {len(slowdowns)} programs, as a share of heaptrack's"
    return [
        Row(subject, f"{added / added_by_heaptrack:.2f}"),
        Row("Their time at rate 1 against glibc, geomean", f"{geometric_mean(slowdowns):.2f}"),
    ]


def threads(setup: Setup) -> list[Row]:
    rows = []
    for heaps, unsampled_steps in (("steady", 10_000_000), ("growing", 500_000)):
        exact, unsampled = (
            median(setup.probe(setup.ours.at_rate(rate), "two_threads", heaps, steps)[0])
            for rate, steps in ((1, setup.scaled(500_000)), (0, setup.scaled(unsampled_steps)))
        )
        subject = f"Two threads' throughput against one's, {heaps} heaps, rate 1 / rate 0"
        rows.append(Row(subject, f"{exact:.2f} / {unsampled:.2f}"))
    return rows


def sharing(setup: Setup) -> list[Row]:
    counted = Contender("counted", setup.built / "counted.so")
    rows = []
    for count in (2, 64):
        figures = setup.probe(counted, "trading", count, max(setup.scaled(32_000), count))
        subject = f"Locks taken / shared lines written in 1,000 calls, {count} threads"
        rows.append(Row(subject, " / ".join(f"{column[0]:.1f}" for column in figures)))
    return rows


def mallinfo(setup: Setup) -> list[Row]:
    sizes = [setup.scaled(mib) for mib in (32, 2048)]
    costs = (median(setup.probe(setup.ours, "statistics_cost", mib)[0]) for mib in sizes)
    subject = f"mallinfo2 in a heap of {sizes[0]:,} / {sizes[1]:,} MiB"
    return [Row(subject, " / ".join(f"{cost:,.1f} µs" for cost in costs))]


def startup(setup: Setup) -> list[Row]:
    def run(contender: Contender) -> tuple[float, float]:
        start = time.perf_counter()
        printed = output_of([str(setup.built / "trivial")], contender.environment())
        return (time.perf_counter() - start) * 1000, int(printed.split()[0]) / 1024

    pairs = [(run(setup.ours), run(Contender(GLIBC))) for _ in range(setup.scaled(500))]
    added, peak = (median(ours[index] - base[index] for ours, base in pairs) for index in (0, 1))
    return [
        Row("A trivial process's time over glibc", f"{added:.2f} ms"),
        Row("Its peak RSS over glibc", f"{peak:.2f} MiB"),
    ]


def stall(setup: Setup) -> list[Row]:
    mib, dump = setup.scaled(4096), setup.scratch / "dump.pb.gz"
    figures = setup.probe(setup.ours, "dump_stall", mib, dump)
    durations, stalls, with_preemption, controls, controls_with_preemption = figures
    subject = f"A thread's longest stall during a dump of {mib:,} MiB, median of {len(stalls)}"
    return [
        Row(subject, f"{median(stalls):.2f} ms"),
        Row("The same with no dump", f"{median(controls):.2f} ms"),
        Row(
            "The worst of all, preemption included, dump / no dump",
            f"{max(with_preemption):.2f} ms / {max(controls_with_preemption):.2f} ms",
        ),
        Row("The dump itself", f"{median(durations):.0f} ms"),
    ]


def printing(setup: Setup) -> list[Row]:
    chunks, stacks = setup.scaled(1_000_000), min(setup.scaled(65_536), 65_536)
    figures = setup.probe(setup.ours.at_rate(1), "print_time", chunks, stacks)
    return [
        Row(
            f"profalloc_print_profile({percent}), {chunks:,} chunks over {stacks:,} stacks",
            f"{median(seconds):.2f} s",
        )
        for percent, seconds in zip((0, 100), figures)
    ]


def reading(setup: Setup) -> list[Row]:
    mib, command = setup.scaled(4096), setup.built.parent / "profalloc"
    seconds, lost = setup.probe(setup.ours, "reading", command, mib)
    return [
        Row(f"profalloc report on a busy process of {mib:,} MiB", f"{median(seconds):.2f} s"),
        Row("What one every 10 s takes from that process", f"{median(lost) / 10:.2%}"),
    ]


def return_rate(setup: Setup) -> list[Row]:
    rate = setup.probe(setup.ours, "return_rate", setup.scaled(2048))[0][0]
    return [Row("Memory returned where every other page survives", f"{rate:,.0f} MiB/s")]


def scan(setup: Setup) -> list[Row]:
    rows, command = [], setup.built.parent / "profalloc"
    chunks = setup.scaled(10_000_000)
    for shape in ("list", "tree", "graph"):
        figures = setup.probe(setup.ours, "scan", command, shape, chunks)
        stopped, answered, _, mib = (column[0] for column in figures)
        subject = f"A scan of a {shape} of {chunks:,} chunks: stopped / answered / memory"
        rows.append(Row(subject, f"{stopped:.2f} s / {answered:.1f} s / {mib:.0f} MiB"))
    return rows


PROBES: dict[str, Callable[[Setup], list[Row]]] = {
    "growth": instructions.growth,
    "sample": sample,
    "heaptrack": heaptrack,
    "threads": threads,
    "sharing": sharing,
    "mallinfo": mallinfo,
    "startup": startup,
    "stall": stall,
    "print": printing,
    "reading": reading,
    "return": return_rate,
    "scan": scan,
}
