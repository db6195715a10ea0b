"""Holds the races' results against the project's speed and memory targets."""

from statistics import geometric_mean

from contenders import DEBIAN_LIBRARIES, DEBIAN_PEERS, OURS, UNSAMPLED
from results import Race, Results, Row, at_most, ratio
from workloads import PATTERNS, PROGRAMS

GEOMEAN_LIMITS = {PATTERNS: 0.80, PROGRAMS: 1.00}
WORST_PATTERN_LIMIT = 1.15
SAMPLING_LIMITS = {PATTERNS: 0.03, PROGRAMS: 0.01}
PEAK_RSS_LIMIT = 1.05


def time_against(races: list[Race], base: str) -> float:
    return geometric_mean(ratio(race.seconds, OURS, base) for race in races)


def rows_of_kind(results: Results, kind: str) -> list[Row]:
    races = {name: race for name, race in results.races.items() if race.kind == kind}
    if not races:
        return []
    rows = []
    label = f"{len(races)} {kind}"
    if set(DEBIAN_PEERS) <= set(results.contenders):
        times = {name: race.relative_time(OURS) for name, race in races.items()}
        subject = f"Time on {label} against the fastest Debian peer on each, geomean"
        mean = geometric_mean(times.values())
        rows.append(at_most(subject, mean, GEOMEAN_LIMITS[kind], "{:.3f}"))
        if kind == PATTERNS:
            worst = max(times, key=times.__getitem__)
            subject = f"The worst of those ({worst})"
            rows.append(at_most(subject, times[worst], WORST_PATTERN_LIMIT, "{:.3f}"))
    if UNSAMPLED in results.contenders:
        cost = time_against(list(races.values()), UNSAMPLED) - 1
        subject = f"Default sampling against rate 0 on {label}, geomean"
        rows.append(at_most(subject, cost, SAMPLING_LIMITS[kind], "{:+.1%}"))
    if kind == PROGRAMS and "jemalloc" in results.contenders:
        peak = geometric_mean(ratio(race.peak_mib, OURS, "jemalloc") for race in races.values())
        subject = f"Peak RSS on {label} against jemalloc, geomean"
        rows.append(at_most(subject, peak, PEAK_RSS_LIMIT, "{:.3f}"))
    return rows


def target_rows(results: Results) -> list[Row]:
    """The rows whose contenders all ran."""
    if OURS not in results.contenders:
        return []
    rows = rows_of_kind(results, PATTERNS) + rows_of_kind(results, PROGRAMS)
    given_peers = set(results.contenders) - {OURS, UNSAMPLED, *DEBIAN_PEERS}
    for name in results.contenders:
        if name in given_peers or name in DEBIAN_LIBRARIES:
            mean = time_against(list(results.races.values()), name)
            subject = f"Time on all {len(results.races)} workloads against {name}, geomean"
            rows.append(Row(subject, f"{mean:.3f}", "below 1.000", mean < 1))
    return rows
