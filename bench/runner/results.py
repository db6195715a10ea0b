"""What was measured, the ratios taken from it, and the file that keeps it."""

import json
import os
import platform
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

from contenders import BenchError

Rounds = dict[str, list[float]]  # by contender, one figure a round


def ratio(rounds: Rounds, name: str, base: str) -> float:
    """Figures are compared only within a round, where they met the same noise."""
    return median(one / other for one, other in zip(rounds[name], rounds[base]))


def fastest(seconds: Rounds, names: list[str]) -> str:
    return min(names, key=lambda name: ratio(seconds, name, names[0]))


@dataclass
class Race:
    kind: str
    seconds: Rounds
    peak_mib: Rounds
    fastest_peer: str

    def relative_time(self, name: str) -> float:
        return ratio(self.seconds, name, self.fastest_peer)


@dataclass
class Row:
    subject: str
    measured: str


@dataclass
class Comparison:
    caption: str
    lines: list[list[str]]  # the first is the heading


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    setting = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    huge_pages = re.search(r"\[(.*)\]", setting.read_text()) if setting.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}, "
        f"Linux {platform.release().partition('-')[0]}, {' '.join(platform.libc_ver())}, "
        f"transparent huge pages: {huge_pages[1] if huge_pages else 'never'}"
    )


@dataclass
class Results:
    machine: str = field(default_factory=describe_machine)
    contenders: list[str] = field(default_factory=list)
    peers: list[str] = field(default_factory=list)
    races: dict[str, Race] = field(default_factory=dict)  # by workload
    probes: dict[str, list[Row]] = field(default_factory=dict)
    comparisons: dict[str, Comparison] = field(default_factory=dict)

    def races_of(self, kind: str) -> dict[str, Race]:
        return {name: race for name, race in self.races.items() if race.kind == kind}

    @staticmethod
    def load(path: Path) -> "Results":
        saved = json.loads(path.read_text())
        try:
            return Results(
                saved["machine"],
                saved["contenders"],
                saved["peers"],
                {name: Race(**race) for name, race in saved["races"].items()},
                {name: [Row(**row) for row in rows] for name, rows in saved["probes"].items()},
                {name: Comparison(**each) for name, each in saved["comparisons"].items()},
            )
        except (KeyError, TypeError) as error:
            raise BenchError(f"{path} is not in this runner's format: remove it") from error

    def add_to(self, path: Path) -> None:
        """Replaces the file's races, if there are new ones, and whatever else was measured."""
        saved = Results.load(path) if path.exists() else self
        if self.races:
            saved.contenders, saved.peers, saved.races = self.contenders, self.peers, self.races
        saved.machine = self.machine
        saved.probes |= self.probes
        saved.comparisons |= self.comparisons
        path.write_text(json.dumps(asdict(saved), indent=1))
