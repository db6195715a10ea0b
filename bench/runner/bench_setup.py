"""What one invocation of the runner measures with."""

import sys
from dataclasses import dataclass
from pathlib import Path

from contenders import Contender, output_of
from race import race
from results import Race
from workloads import Workload


@dataclass
class Setup:
    built: Path  # holds the compiled patterns and probes
    scratch: Path
    ours: Contender
    rivals: list[Contender]
    workloads: list[Workload]
    rounds: int
    percent: int
    sliced: bool

    @property
    def contenders(self) -> list[Contender]:
        return [self.ours, *self.rivals]

    def scaled(self, full_count: int) -> int:
        return max(1, full_count * self.percent // 100)

    def race(self, workload: Workload, contenders: list[Contender]) -> Race:
        print(f"running {workload.name}", file=sys.stderr)
        return race(workload, contenders, self.rounds, self.built / "own_clock.so", self.sliced)

    def probe(self, contender: Contender, name: str, *arguments: object) -> list[list[float]]:
        """Runs a probe that prints a line of figures for each repeat, and returns the columns."""
        printed = output_of([str(self.built / name), *map(str, arguments)], contender.environment())
        lines = (line.split() for line in printed.splitlines())
        return [list(map(float, column)) for column in zip(*lines)]
