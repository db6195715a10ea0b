"""Compares profalloc with other allocators. docs/performance.md gives the method."""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

from bench_setup import Setup
from comparisons import COMPARISONS
from contenders import OURS, BenchError, all_contenders
from page import update_page
from probes import PROBES
from results import Results
from summary import summary_rows
from tables import comparison_table, race_tables, row_table
from workloads import all_workloads


def positive(text: str) -> int:
    if not text.strip().isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("tasks", nargs="+", choices=["races", *COMPARISONS, *PROBES, "docs"])
    add("--build", type=Path, default=Path("build"), help="the build directory")
    add("--library", type=Path, help="another build of profalloc to test")
    add("--peers", default="", help="more contenders: 'NAME=LIBRARY[,VARIABLE=VALUE...] ...'")
    add("--shown", default="", help="the same, for contenders that do not count as peers")
    add("--only", default="", help="workloads, by the start of their name or kind")
    add("--against", default="", help="the contenders to run beside profalloc")
    add("--rounds", type=positive, default=3)
    add("--percent", type=positive, default=100, help="how much of the full work to do")
    add("--unsliced", action="store_true", help="run each contender to its end in one turn")
    add("--results", type=Path, help="the JSON file that results are added to, and docs reads")
    add("--page", type=Path, default=Path("docs/performance.md"), help="what docs updates")
    return parser.parse_args()


def choose(wanted: str, names: list[str]) -> list[str]:
    """The names that a word of `wanted` equals or else begins; all of them if it has none."""
    chosen: set[str] = set()
    for word in wanted.lower().replace(",", " ").split():
        matches = [name for name in names if name.lower() == word]
        matches = matches or [name for name in names if name.lower().startswith(word)]
        if not matches:
            raise BenchError(f"'{word}' is none of: {', '.join(names)}")
        chosen.update(matches)
    return [name for name in names if name in chosen or not chosen]


def run_races(setup: Setup, results: Results) -> None:
    results.contenders = [each.name for each in setup.contenders]
    results.peers = [each.name for each in setup.contenders if each.is_peer]
    results.races = {each.name: setup.race(each, setup.contenders) for each in setup.workloads}
    print(race_tables(results), row_table(summary_rows(results)), sep="\n\n", end="\n\n")


def measure(task: str, options: argparse.Namespace, scratch: Path) -> Results:
    built = options.build.resolve() / "bench"
    library = options.library or options.build / "libprofalloc.so"
    contenders = all_contenders(library, options.peers.split(), options.shown.split())
    workloads = all_workloads(built, scratch, options.percent)
    kinds = sorted({each.kind for each in workloads})
    chosen = choose(options.only, [each.name for each in workloads] + kinds)
    workloads = [each for each in workloads if each.name in chosen or each.kind in chosen]
    ours, sliced = contenders.pop(OURS), not options.unsliced
    rivals = [contenders[name] for name in choose(options.against, list(contenders))]
    setup = Setup(built, scratch, ours, rivals, workloads, options.rounds, options.percent, sliced)
    for contender in [ours] if task in PROBES else setup.contenders:
        contender.check()
    results = Results()
    if task == "races":
        run_races(setup, results)
    elif task in COMPARISONS:
        results.comparisons[task] = COMPARISONS[task](setup)
        print(comparison_table(results.comparisons[task]), end="\n\n")
    else:
        results.probes[task] = PROBES[task](setup)
        print(row_table(results.probes[task]), end="\n\n")
    return results


def main() -> None:
    options = parse_options()
    # Unwinding kills the contenders, which would otherwise stay stopped for ever.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit("bench: interrupted"))
    if options.results and options.results.exists():
        Results.load(options.results)  # a file that cannot be added to is refused before the work
    for task in options.tasks:
        if task == "docs":
            if not options.results or not options.results.exists():
                raise BenchError("there are no saved results: run `make bench` first")
            update_page(options.page, Results.load(options.results))
            continue
        with tempfile.TemporaryDirectory() as scratch:
            results = measure(task, options, Path(scratch))
        if options.results:
            results.add_to(options.results)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
