"""Writes saved results into the performance page, between its markers, and draws its chart."""

from pathlib import Path

from chart import chart
from comparisons import COMPARISONS
from contenders import OURS, BenchError
from probes import PROBES
from results import Results
from summary import summary_rows
from tables import comparison_table, race_tables, row_table

BEGIN = "<!-- make bench-docs writes from here -->"
END = "<!-- to here -->"


def update_page(page: Path, results: Results) -> None:
    before, _, rest = page.read_text().partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise BenchError(f"{page} needs the lines {BEGIN} and {END}")
    if OURS not in results.contenders:
        raise BenchError("the results have no race with profalloc: run `make bench` first")
    picture = page.with_suffix(".svg")
    picture.write_text(chart(results))
    rounds = len(next(iter(results.races.values())).seconds[OURS])
    sections = [
        f"Machine: {results.machine}. Rounds: {rounds}.",
        f"![Each allocator's time on each workload, as in the table below]({picture.name})",
        row_table(summary_rows(results)),
        race_tables(results),
    ]
    measured = (results.comparisons[name] for name in COMPARISONS if name in results.comparisons)
    sections += map(comparison_table, measured)
    if rows := [row for name in PROBES for row in results.probes.get(name, [])]:
        sections += ["Single costs.", row_table(rows)]
    page.write_text("\n\n".join([before + BEGIN, *sections, END + after]))
