"""The commands that are timed. Each does fixed work, and its output is its checksum."""

import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

from contenders import output_of
from redis_requests import write_requests

PATTERNS = "patterns"
PROGRAMS = "programs"
INPUTS = Path(__file__).resolve().parent.parent / "programs"
C_PATTERNS = [
    "pairs",
    "batch-in-order",
    "batch-reversed",
    "random-small",
    "random-100mib",
    "random-distant",
    "generations",
    "producer-consumer",
    "threads-64",
    "buffers-medium",
    "buffers-huge",
    "realloc",
    "scratch",
    "arrays-in-step",
]


@dataclass(frozen=True)
class Workload:
    name: str
    kind: str
    command: list[str]
    # Is given the command as its last arguments, and runs under no contender itself.
    driver: list[str] = field(default_factory=list)
    prepare: Callable[[], None] = lambda: None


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


def catalogue(count: int) -> str:
    """An XML document of small elements with attributes and text."""
    entries = (
        f'<book id="b{number}" year="{1900 + number % 120}"><title>Volume {number * 7919}</title>'
        + "".join(f'<tag rank="{rank}">topic {number * rank % 997}</tag>' for rank in range(1, 4))
        + f"<note>{'word ' * (number % 23)}</note></book>"
        for number in range(count)
    )
    return "\n".join(["<catalogue>", *entries, "</catalogue>"])


def written_first(name: str, command: list[str], path: Path, text: Callable[[], str]) -> Workload:
    def write() -> None:
        path.write_text(text())

    return Workload(name, PROGRAMS, [*command, str(path)], prepare=write)


def tools(scratch: Path, percent: int) -> list[Workload]:
    query = 'count(//book[tag="topic 5" or contains(title, "77")]/note)'
    source = (INPUTS / "server.cc").read_text()
    return [
        written_first(
            "xmllint",
            ["xmllint", "--xpath", query],
            scratch / "catalogue.xml",
            lambda: catalogue(800 * percent),
        ),
        written_first(
            "clang-format",
            ["clang-format", "--style=Google"],
            scratch / "long.cc",
            lambda: source * max(1, percent * 3 // 4),
        ),
    ]


def compiler_command(percent: int) -> list[str]:
    """g++'s compiler proper: heaptrack does not follow the driver into its children."""
    compiler = output_of(["g++", "-print-prog-name=cc1plus"])
    system = ["-imultiarch", output_of(["g++", "-print-multiarch"]), "-D_GNU_SOURCE"]
    source = [f"-DPERCENT={percent}", str(INPUTS / "inventory.cc")]
    return [compiler, "-quiet", *system, "-O1", "-frandom-seed=1", *source, "-o", "-"]


def redis(scratch: Path, percent: int) -> Workload:
    """An empty server takes about 1 MiB of its limit."""
    requests = scratch / "requests.resp"
    command = ["redis-server", "--save", "", "--maxmemory-policy", "allkeys-lru"]
    command += ["--maxmemory", f"{1200 + 320 * percent}kb"]
    driver = [str(INPUTS / "redis.sh"), str(requests)]
    return Workload("redis", PROGRAMS, command, driver, lambda: write_requests(requests, percent))


def rocksdb(percent: int) -> Workload:
    """The write buffer and the block cache are both smaller than the data."""
    command = ["db_bench", "--db=database", "--seed=1", "--disable_wal"]
    command += ["--benchmarks=fillrandom,compact,readrandom,seekrandom", "--seek_nexts=10"]
    command += [f"--num={1500 * percent}", f"--reads={400 * percent}", "--value_size=200"]
    command += [f"--write_buffer_size={8 << 20}", f"--cache_size={16 << 20}"]
    return Workload("rocksdb", PROGRAMS, command, [str(INPUTS / "rocksdb.sh")])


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
        "perl": ["perl", str(INPUTS / "visits.pl"), size],
        # Without -n, PHP opens extensions with RTLD_DEEPBIND, which most allocators do not survive.
        "php": ["php", "-n", "-d", "memory_limit=-1", str(INPUTS / "sessions.php"), size],
        "jq": ["jq", "-n", "--argjson", "percent", size, "-f", str(INPUTS / "events.jq")],
        "sqlite3": ["sqlite3", "-init", "/dev/null", ":memory:", scale]
        + [f'.read "{INPUTS / "shop.sql"}"'],
        "z3": ["z3", str(problems)],
        "g++": compiler_command(percent),
        "cmake": ["cmake", f"-DPERCENT={size}", "-P", str(INPUTS / "targets.cmake")],
        "server": [str(built / "server"), size],
        "search": [str(built / "search"), size],
    }
    return [
        Workload(name, kind, command)
        for kind, commands in ((PATTERNS, patterns), (PROGRAMS, programs))
        for name, command in commands.items()
    ] + [*tools(scratch, percent), redis(scratch, percent), rocksdb(percent)]
