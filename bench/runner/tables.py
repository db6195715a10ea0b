"""Lays results out as Markdown tables, which are aligned to read well in a terminal too."""

from statistics import geometric_mean, median

from results import Comparison, Race, Results, Row, ratio
from workloads import PATTERNS, PROGRAMS

TIME_CAPTION = "Time, relative to the fastest peer on each workload. Lower is better."


def table(lines: list[list[str]], text_columns: int = 1) -> str:
    """The first line is the heading. Columns after the text columns are aligned right."""
    widths = [max(3, *map(len, column)) for column in zip(*lines)]
    rule = ["-" * (width - 1) + "-:"[index >= text_columns] for index, width in enumerate(widths)]

    def align(index: int, cell: str) -> str:
        return cell.ljust(widths[index]) if index < text_columns else cell.rjust(widths[index])

    return "\n".join(
        f"| {' | '.join(align(index, cell) for index, cell in enumerate(line))} |"
        for line in [lines[0], rule, *lines[1:]]
    )


def ratio_table(results: Results, unit: str, figures: dict[str, list[float]]) -> str:
    """Each workload's figures are its base, in `unit`, and then a ratio for each contender."""
    lines = [["Workload", f"1.00 is ({unit})", *results.contenders]]
    for kind in (PROGRAMS, PATTERNS):
        names = [name for name in results.races_of(kind) if name in figures]
        lines += [[name, *(f"{figure:.2f}" for figure in figures[name])] for name in names]
        if len(names) > 1:
            columns = zip(*(figures[name][1:] for name in names))
            means = (f"{geometric_mean(column):.2f}" for column in columns)
            lines.append([f"**{kind}, geomean**", "", *means])
    return table(lines)


def race_tables(results: Results) -> str:
    names = results.contenders
    base = "jemalloc" if "jemalloc" in names else names[0]

    def times(race: Race) -> list[float]:
        return [median(race.seconds[race.fastest_peer]), *map(race.relative_time, names)]

    def peaks(race: Race) -> list[float]:
        return [median(race.peak_mib[base]), *(ratio(race.peak_mib, name, base) for name in names)]

    races = results.races.items()
    # Most patterns hold so little that their RSS says nothing.
    sized = (results.races_of(PROGRAMS) or results.races).items()
    return "\n\n".join(
        [
            TIME_CAPTION,
            ratio_table(results, "s", {name: times(race) for name, race in races}),
            f"Peak RSS, relative to {base}.",
            ratio_table(results, "MiB", {name: peaks(race) for name, race in sized}),
        ]
    )


def row_table(rows: list[Row]) -> str:
    return table([["Figure", "Measured"], *([row.subject, row.measured] for row in rows)], 2)


def comparison_table(comparison: Comparison) -> str:
    return f"{comparison.caption}\n\n{table(comparison.lines)}"
