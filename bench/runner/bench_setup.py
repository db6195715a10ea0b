"""What one invocation of the runner measures with."""

import sys
from dataclasses import dataclass
from pathlib import Path

from contenders import Contender
from race import race
from results import Race
from workloads import Workload


@dataclass
class Setup:
    built: Path  # holds the compiled patterns and probes
    scratch: Path
    ours: Contender
    workloads: list[Workload]
    rounds: int
    percent: int
    sliced: bool

    def scaled(self, full_count: int) -> int:
        return max(1, full_count * self.percent // 100)

    def race(self, workload: Workload, contenders: list[Contender]) -> Race:
        print(f"running {workload.name}", file=sys.stderr)
        return race(workload, contenders, self.rounds, self.built / "own_clock.so", self.sliced)
