"""What was measured, the ratios taken from it, and the file that keeps it."""

import json
import os
import platform
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

from contenders import DEBIAN_PEERS

Rounds = dict[str, list[float]]  # by contender, one figure a round


def ratio(rounds: Rounds, name: str, base: str) -> float:
    """Figures are compared only within a round, where they met the same noise."""
    return median(one / other for one, other in zip(rounds[name], rounds[base]))


@dataclass
class Race:
    kind: str
    seconds: Rounds
    peak_mib: Rounds

    def fastest_peer(self) -> str:
        """The fastest of Debian's allocators or, if none ran, of all."""
        peers = [name for name in DEBIAN_PEERS if name in self.seconds] or list(self.seconds)
        return min(peers, key=lambda name: median(self.seconds[name]))

    def relative_time(self, name: str) -> float:
        return ratio(self.seconds, name, self.fastest_peer())


@dataclass
class Row:
    """One figure. With a target, it says whether that is met."""

    subject: str
    measured: str
    target: str = ""
    is_met: bool = True

    def cells(self) -> list[str]:
        verdict = "" if not self.target else "met" if self.is_met else "missed"
        return [self.subject, self.measured, self.target, verdict]


def at_most(subject: str, value: float, limit: float, style: str) -> Row:
    return Row(subject, style.format(value), f"at most {style.format(limit)}", value <= limit)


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
    races: dict[str, Race] = field(default_factory=dict)  # by workload
    probes: dict[str, list[Row]] = field(default_factory=dict)

    @staticmethod
    def load(path: Path) -> "Results":
        saved = json.loads(path.read_text())
        return Results(
            saved["machine"],
            saved["contenders"],
            {name: Race(**race) for name, race in saved["races"].items()},
            {name: [Row(**row) for row in rows] for name, rows in saved["probes"].items()},
        )

    def add_to(self, path: Path) -> None:
        """Replaces the file's races, if there are new ones, and the probes that were run."""
        saved = Results.load(path) if path.exists() else self
        if self.races:
            saved.contenders, saved.races = self.contenders, self.races
        saved.machine = self.machine
        saved.probes |= self.probes
        path.write_text(json.dumps(asdict(saved), indent=1))
