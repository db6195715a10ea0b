"""Times one command under several allocators, which take turns so that noise hits all alike."""

import mmap
import os
import random
import select
import signal
import subprocess
import tempfile
import time
from collections import deque
from contextlib import ExitStack, closing
from pathlib import Path

from contenders import BASE_ENVIRONMENT, BenchError, Contender
from results import Race, Rounds, fastest
from workloads import Workload

TURN_SECONDS = 0.02
# A process runs on briefly after SIGSTOP is sent. Its clock must not lose that time.
STOP_DELAY_NANOSECONDS = 500_000
HANG_SECONDS = 120
# Each run works in a folder in memory: a disk would go on writing during the others' turns.
MEMORY_FOLDER = "/dev/shm"


class Run:
    """One contender's process group, which runs only during its turns."""

    def __init__(self, contender: Contender, workload: Workload, clock: Path, files: Path) -> None:
        self.name = contender.name
        self.seconds = 0.0
        self.output, self.errors, self.peak, stopped = (
            files / name for name in ("output", "errors", "peak", "stopped")
        )
        settings = map("=".join, contender.race_environment(clock).items())
        # A child of Python would report Python's RSS as its least; time(1) is small.
        launcher = ["time", "-f%M", f"-o{self.peak}", "env", *settings, *contender.wrapper]
        stopped.write_bytes(bytes(8))
        with stopped.open("r+b") as total, self.output.open("w") as output:
            self.time_stopped = memoryview(mmap.mmap(total.fileno(), 0)).cast("q")
            with self.errors.open("w") as errors:
                self.process = subprocess.Popen(
                    workload.driver + launcher + workload.command,
                    cwd=files,
                    env=BASE_ENVIRONMENT,
                    stdin=total,  # see own_clock.c
                    stdout=output,
                    stderr=errors,
                    start_new_session=True,
                )
        self.stop()
        self.ending = os.pidfd_open(self.process.pid)

    def stop(self) -> None:
        os.killpg(self.process.pid, signal.SIGSTOP)
        self.stopped_at = time.monotonic_ns() + STOP_DELAY_NANOSECONDS

    def take_turn(self, seconds: float) -> bool:
        """Returns whether the process has ended."""
        self.time_stopped[0] += max(0, time.monotonic_ns() - self.stopped_at)
        start = time.perf_counter()
        os.killpg(self.process.pid, signal.SIGCONT)
        has_ended = bool(select.select([self.ending], [], [], seconds)[0])
        self.stop()
        self.seconds += time.perf_counter() - start
        return has_ended

    def close(self) -> None:
        """Kills the whole group: a driver that has failed leaves its server behind."""
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.ending)

    def failure(self) -> str | None:
        """Leaves the process unreaped, so that its id cannot come to name another group."""
        ending = os.waitid(os.P_PIDFD, self.ending, os.WEXITED | os.WNOWAIT)
        if ending and ending.si_status == 0:
            return None
        # time(1) writes a line before its figure if the command has failed.
        causes = self.peak.read_text().splitlines()[:-1] if self.peak.exists() else []
        return "\n".join([*(causes or ["its driver failed"]), self.errors.read_text()[-2000:]])


def finish(runs: list[Run], workload: str, turn_seconds: float) -> None:
    waiting = deque(runs)
    while waiting:
        run = waiting.popleft()
        if not run.take_turn(turn_seconds):
            if run.seconds >= HANG_SECONDS:
                raise BenchError(f"{workload} took over {HANG_SECONDS} s under {run.name}")
            waiting.append(run)
        elif failure := run.failure():
            raise BenchError(f"{workload} under {run.name}: {failure}")


def race(
    workload: Workload, contenders: list[Contender], rounds: int, clock: Path, sliced: bool = True
) -> Race:
    for contender in contenders:
        contender.check_serves(workload.command[0], clock)
    workload.prepare()
    seconds: Rounds = {}
    peak_mib: Rounds = {}
    outputs: dict[bytes, str] = {}
    for number in range(rounds):
        order = random.Random(f"{workload.name} {number}").sample(contenders, len(contenders))
        with ExitStack() as cleanup:
            runs = []
            for contender in order:
                files = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=MEMORY_FOLDER)))
                run = Run(contender, workload, clock, files)
                runs.append(cleanup.enter_context(closing(run)))
            finish(runs, workload.name, TURN_SECONDS if sliced else HANG_SECONDS)
            for contender, run in zip(order, runs):
                seconds.setdefault(run.name, []).append(run.seconds)
                peak_mib.setdefault(run.name, []).append(int(run.peak.read_text()) / 1024)
                if not contender.wrapper:  # which adds output of its own
                    outputs.setdefault(run.output.read_bytes(), run.name)
        if b"" in outputs:
            raise BenchError(f"{workload.name} printed nothing under {outputs[b'']}")
        if len(outputs) > 1:
            names = " and ".join(outputs.values())
            raise BenchError(f"{workload.name} printed different results under {names}")
    peers = [each.name for each in contenders if each.is_peer] or list(seconds)
    return Race(workload.kind, seconds, peak_mib, fastest(seconds, peers))
