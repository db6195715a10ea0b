"""The allocators that are compared, and the environment that selects each."""

import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path

OURS = "profalloc"
UNSAMPLED = "rate-0"
GLIBC = "glibc"
DEBIAN_LIBRARIES = {
    "jemalloc": "libjemalloc.so.2",
    "mimalloc": "libmimalloc.so.2",
    "tcmalloc": "libtcmalloc_minimal.so.4",
}
DEBIAN_PEERS = [GLIBC, *DEBIAN_LIBRARIES]

# Nothing is inherited, so that no allocator is tuned by accident and the programs are Debian's.
BASE_ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "LC_ALL": "C",
    "PYTHONMALLOC": "malloc",
    "PYTHONHASHSEED": "0",
}


class BenchError(Exception):
    """A failure that is explained to the user in one message."""


@dataclass(frozen=True)
class Contender:
    name: str
    library: Path | None = None
    variables: dict[str, str] = field(default_factory=dict)
    wrapper: list[str] = field(default_factory=list)  # a command that runs the workload

    def environment(self, *other_preloads: Path) -> dict[str, str]:
        preloads = " ".join(str(path) for path in (self.library, *other_preloads) if path)
        return BASE_ENVIRONMENT | ({"LD_PRELOAD": preloads} if preloads else {}) | self.variables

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


def output_of(command: list[str], environment: dict[str, str] = BASE_ENVIRONMENT) -> str:
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        ending = "\n".join(done.stderr.splitlines()[-10:])
        raise BenchError(f"{' '.join(command)} ended with status {done.returncode}\n{ending}")
    return done.stdout.strip()


def parse_peer(text: str) -> Contender:
    name, _, rest = text.partition("=")
    path, *settings = rest.split(",")
    if not name or not path or any("=" not in setting for setting in settings):
        raise BenchError(f"a peer is NAME=LIBRARY[,VARIABLE=VALUE...], not '{text}'")
    variables = dict(setting.split("=", 1) for setting in settings)
    return Contender(name, Path(path).expanduser().resolve(), variables)


def all_contenders(library: Path, peers: list[str]) -> dict[str, Contender]:
    ours = Contender(OURS, library.resolve())
    directory = Path("/usr/lib", output_of(["gcc", "-print-multiarch"]))
    known = [ours, ours.at_rate(0), Contender(GLIBC)]
    known += [Contender(name, directory / file) for name, file in DEBIAN_LIBRARIES.items()]
    contenders = {contender.name: contender for contender in known}
    for peer in map(parse_peer, peers):
        if peer.name in contenders:
            raise BenchError(f"there is already a contender named {peer.name}")
        contenders[peer.name] = peer
    return contenders
