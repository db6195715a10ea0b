"""The allocators that are compared, and the environment that selects each."""

import re
import shutil
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path

OURS = "profalloc"
UNSAMPLED = "rate-0"
GUARDED = "guard-on"
GLIBC = "glibc"
DEBIAN_LIBRARIES = {
    "jemalloc": "libjemalloc.so.2",
    "mimalloc": "libmimalloc.so.2",
    "tcmalloc": "libtcmalloc_minimal.so.4",
}
LIBC = "libc.so.6"

# Nothing is inherited, so that no allocator is tuned by accident and the programs are Debian's.
BASE_ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "LC_ALL": "C",
    "PYTHONMALLOC": "malloc",
    "PYTHONHASHSEED": "0",
    "PERL_HASH_SEED": "0",
    "USE_ZEND_ALLOC": "0",
}


class BenchError(Exception):
    """A failure that is explained to the user in one message."""


@dataclass(frozen=True)
class Contender:
    name: str
    library: Path | None = None
    variables: dict[str, str] = field(default_factory=dict)
    wrapper: list[str] = field(default_factory=list)  # a command that runs the workload
    is_peer: bool = True  # whether it may be the fastest peer, which the others are held against

    def environment(self, *other_preloads: Path | str) -> dict[str, str]:
        preloads = " ".join(str(path) for path in (self.library, *other_preloads) if path)
        return BASE_ENVIRONMENT | ({"LD_PRELOAD": preloads} if preloads else {}) | self.variables

    def race_environment(self, clock: Path) -> dict[str, str]:
        """glibc is preloaded too, or it would lose to an allocator that the program links."""
        return self.environment(clock) if self.library else self.environment(clock, LIBC)

    def at_rate(self, rate: int) -> "Contender":
        variables = self.variables | {"PROFALLOC_SAMPLE_RATE": str(rate)}
        return replace(self, name=f"rate-{rate}", variables=variables)

    def check(self) -> None:
        """Refuses a library that the loader would pass over, leaving glibc to be measured."""
        if not self.library:
            return
        if not self.library.is_file():
            raise BenchError(f"{self.name}: {self.library} is not a file")
        symbols = output_of(["nm", "-D", "--defined-only", "-j", str(self.library)]).split()
        if "malloc" not in (symbol.partition("@")[0] for symbol in symbols):
            raise BenchError(f"{self.name}: {self.library} does not define malloc")
        loading = subprocess.run(["true"], env=self.environment(), capture_output=True, text=True)
        if loading.returncode != 0 or loading.stderr:
            raise BenchError(f"{self.name}: {self.library} does not load cleanly\n{loading.stderr}")

    def check_serves(self, program: str, clock: Path) -> None:
        """Refuses a program whose calls the loader would bind to another allocator."""
        path = shutil.which(program, path=BASE_ENVIRONMENT["PATH"])
        if not path:
            raise BenchError(f"{program} is not installed")
        # With these the loader binds every symbol, says how, and does not start the program.
        tracing = dict.fromkeys(("LD_TRACE_LOADED_OBJECTS", "LD_WARN", "LD_BIND_NOW"), "1")
        environment = self.race_environment(clock) | tracing | {"LD_DEBUG": "bindings"}
        trace = subprocess.run([path], env=environment, capture_output=True, text=True).stderr
        pattern = r" to (.+) \[0\]: normal symbol `(?:malloc|free|realloc|malloc_usable_size)'"
        # A program that takes a function's address lends it its own stub.
        servers = {Path(each).name for each in re.findall(pattern, trace) if each != path}
        if servers != {self.library.name if self.library else LIBC}:
            names = ", ".join(sorted(servers)) or "no library"
            raise BenchError(f"under {self.name}, {program} would allocate with {names}")


def output_of(command: list[str], environment: dict[str, str] = BASE_ENVIRONMENT) -> str:
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        ending = "\n".join(done.stderr.splitlines()[-10:])
        raise BenchError(f"{' '.join(command)} ended with status {done.returncode}\n{ending}")
    return done.stdout.strip()


def parse_contender(text: str, is_peer: bool) -> Contender:
    name, _, rest = text.partition("=")
    path, *settings = rest.split(",")
    if not name or not path or any("=" not in setting for setting in settings):
        raise BenchError(f"a contender is NAME=LIBRARY[,VARIABLE=VALUE...], not '{text}'")
    variables = dict(setting.split("=", 1) for setting in settings)
    return Contender(name, Path(path).expanduser().resolve(), variables, is_peer=is_peer)


def all_contenders(library: Path, peers: list[str], shown: list[str]) -> dict[str, Contender]:
    ours = Contender(OURS, library.resolve(), is_peer=False)
    directory = Path("/usr/lib", output_of(["gcc", "-print-multiarch"]))
    guarded = replace(ours, name=GUARDED, variables={"PROFALLOC_GUARD": "on"})
    known = [ours, ours.at_rate(0), guarded, Contender(GLIBC)]
    known += [Contender(name, directory / file) for name, file in DEBIAN_LIBRARIES.items()]
    contenders = {contender.name: contender for contender in known}
    given = [parse_contender(text, is_peer=True) for text in peers]
    given += [parse_contender(text, is_peer=False) for text in shown]
    for contender in given:
        if contender.name in contenders:
            raise BenchError(f"there is already a contender named {contender.name}")
        contenders[contender.name] = contender
    return contenders
