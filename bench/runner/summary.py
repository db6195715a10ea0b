"""Sums the races up in a few figures."""

from statistics import geometric_mean, median

from contenders import GUARDED, OURS, UNSAMPLED
from results import Race, Results, Row, ratio
from workloads import PATTERNS, PROGRAMS


def mean_and_worst(subject: str, ratios: dict[str, float]) -> list[Row]:
    worst = max(ratios, key=ratios.__getitem__)
    return [
        Row(f"{subject}, geomean", f"{geometric_mean(ratios.values()):.3f}"),
        Row(f"The worst of those ({worst})", f"{ratios[worst]:.3f}"),
    ]


def time_against(races: dict[str, Race], base: str) -> float:
    return geometric_mean(ratio(race.seconds, OURS, base) for race in races.values())


def rows_of_kind(results: Results, kind: str) -> list[Row]:
    races = results.races_of(kind)
    if not races:
        return []
    rows = []
    label = f"{len(races)} {kind}"
    if results.peers:
        times = {
            f"{name}, against {race.fastest_peer}": race.relative_time(OURS)
            for name, race in races.items()
        }
        rows += mean_and_worst(f"Time on {label} against the fastest peer on each", times)
    if kind == PROGRAMS and "jemalloc" in results.contenders:
        peaks = {name: ratio(race.peak_mib, OURS, "jemalloc") for name, race in races.items()}
        rows += mean_and_worst(f"Peak RSS on {label} against jemalloc", peaks)
    if UNSAMPLED in results.contenders:
        subject = f"Default sampling against rate 0 on {label}, geomean"
        rows.append(Row(subject, f"{time_against(races, UNSAMPLED) - 1:+.1%}"))
    if GUARDED in results.contenders:
        peaks_of = [race.peak_mib for race in races.values()]
        added = max(median(peak[GUARDED]) - median(peak[OURS]) for peak in peaks_of)
        subject = f"PROFALLOC_GUARD=on on {label}: time, geomean / the most RSS added"
        rows.append(Row(subject, f"{1 / time_against(races, GUARDED) - 1:+.1%} / {added:.0f} MiB"))
    return rows


def summary_rows(results: Results) -> list[Row]:
    """The rows whose contenders ran."""
    rows = rows_of_kind(results, PROGRAMS) + rows_of_kind(results, PATTERNS)
    kinds = [kind for kind in (PROGRAMS, PATTERNS) if results.races_of(kind)]
    for name in results.contenders:
        if name not in (OURS, UNSAMPLED, GUARDED):
            means = (f"{time_against(results.races_of(kind), name):.3f}" for kind in kinds)
            subject = f"Time against {name} on {' / '.join(kinds)}, geomean"
            rows.append(Row(subject, " / ".join(means)))
    return rows
