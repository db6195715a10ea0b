"""The commands that are timed. Each does fixed work, and its output is its checksum."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from contenders import output_of

PATTERNS = "patterns"
PROGRAMS = "programs"
INPUTS = Path(__file__).resolve().parent.parent / "programs"
C_PATTERNS = [
    "pairs",
    "batch-in-order",
    "batch-reversed",
    "random-small",
    "random-100mib",
    "generations",
    "producer-consumer",
    "threads-64",
    "buffers-medium",
    "buffers-huge",
    "realloc",
]


@dataclass(frozen=True)
class Workload:
    name: str
    kind: str
    command: list[str]


def scheduling_problems(count: int) -> str:
    """Job shops for z3: each job visits every machine, and a machine does one job at a time."""
    lines = []
    for problem in range(count):
        jobs, machines = 7 + problem % 4, 4 + problem % 3
        tasks = list(itertools.product(range(jobs), range(machines)))
        start = {task: f"start_{task[0]}_{task[1]}" for task in tasks}
        end = {
            (job, step): f"(+ {start[job, step]} {1 + (problem + 5 * job + step * step) % 9})"
            for job, step in tasks
        }
        lines += [f"(declare-const {start[task]} Int)" for task in tasks]
        for job, step in tasks:
            lines.append(f"(assert (>= {start[job, step]} {end.get((job, step - 1), 0)}))")
            lines.append(f"(assert (<= {end[job, step]} {8 * (jobs + machines)}))")
        for one, other in itertools.combinations(tasks, 2):
            if sum(one) % machines == sum(other) % machines:
                orders = f"(<= {end[one]} {start[other]}) (<= {end[other]} {start[one]})"
                lines.append(f"(assert (or {orders}))")
        lines += ["(check-sat)", "(reset)"]
    return "\n".join(lines)


def compiler_command(percent: int) -> list[str]:
    """g++'s compiler proper: heaptrack does not follow the driver into its children."""
    compiler = output_of(["g++", "-print-prog-name=cc1plus"])
    system = ["-imultiarch", output_of(["g++", "-print-multiarch"]), "-D_GNU_SOURCE"]
    source = [f"-DPERCENT={percent}", str(INPUTS / "inventory.cc")]
    return [compiler, "-quiet", *system, "-O1", "-frandom-seed=1", *source, "-o", "-"]


def all_workloads(built: Path, scratch: Path, percent: int) -> list[Workload]:
    size = str(percent)
    problems = scratch / "scheduling.smt2"
    problems.write_text(scheduling_problems(max(1, percent // 3)))
    patterns = {name: [str(built / "patterns"), name, size] for name in C_PATTERNS}
    patterns["containers"] = [str(built / "containers"), size]
    scale = f"CREATE TABLE scale AS SELECT {size} AS percent"
    programs = {
        "lua": ["lua5.4", str(INPUTS / "trees.lua"), size],
        "python": ["python3", "-s", str(INPUTS / "orders.py"), size],
        "jq": ["jq", "-n", "--argjson", "percent", size, "-f", str(INPUTS / "events.jq")],
        "sqlite3": ["sqlite3", "-init", "/dev/null", ":memory:", scale]
        + [f'.read "{INPUTS / "shop.sql"}"'],
        "z3": ["z3", str(problems)],
        "g++": compiler_command(percent),
    }
    return [
        Workload(name, kind, command)
        for kind, commands in ((PATTERNS, patterns), (PROGRAMS, programs))
        for name, command in commands.items()
    ]
