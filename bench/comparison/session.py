"""Takes turns between programs, so that a drift of the machine touches all of them alike."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .process import Outcome, Unmeasured, execute

BENCH = Path(__file__).resolve().parent.parent
BUILD = BENCH.parent / "build"
TURNS_PER_ROUND = 4
ONCE = sys.maxsize

# What a program's unexpected output can raise on its way to a figure.
NO_VALUE = (Unmeasured, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


@dataclass(frozen=True)
class Probe:
    """A command that is run again and again. Every target that needs it shares its runs."""

    name: str
    command: Callable[["Session"], Sequence[str]]
    every: int = TURNS_PER_ROUND  # turns from one run to the next
    statuses: tuple[int, ...] = (0,)
    limit_seconds: float = 45


@dataclass
class Session:
    program: str
    nvbandwidth: str | None
    outcomes: dict[Probe, list[Outcome]] = field(default_factory=dict)
    failures: dict[Probe, str] = field(default_factory=dict)

    def measure(self, probes: Sequence[Probe], rounds: int) -> None:
        for turn in range(rounds * TURNS_PER_ROUND):
            for probe in probes:
                # A probe that failed is not tried again: it may have cost its whole time limit.
                if turn % probe.every == 0 and probe not in self.failures:
                    self.run(probe)

    def run(self, probe: Probe) -> None:
        try:
            outcome = execute(probe.command(self), probe.limit_seconds)
            if outcome.status not in probe.statuses:
                raise outcome.failure()
        except NO_VALUE as error:
            self.failures[probe] = str(error)
            print(f"{probe.name} failed: {error}", file=sys.stderr)
            return
        self.outcomes.setdefault(probe, []).append(outcome)
        print(f"{probe.name}: {outcome.wall_seconds:.2f} s", file=sys.stderr)

    def runs(self, probe: Probe) -> list[Outcome]:
        if probe not in self.outcomes:
            raise Unmeasured(f"{probe.name}: {self.failures.get(probe, 'not run')}")
        return self.outcomes[probe]


def built(source_name: str) -> str:
    """The program made from a source file of bench/, compiled if it is out of date."""
    source = BENCH / source_name
    program = BUILD / "bench" / source.stem
    changed = max(file.stat().st_mtime for file in (source, *BENCH.glob("*.hpp")))
    if not program.exists() or program.stat().st_mtime < changed:
        program.parent.mkdir(parents=True, exist_ok=True)
        opencl = ["c++", "-l:libOpenCL.so.1", "-ldl"]  # by the name that needs no -dev package
        compiler, *libraries = ["nvcc"] if source.suffix == ".cu" else opencl
        command = [compiler, "-O2", "-std=c++17", str(source), "-o", str(program), *libraries]
        outcome = execute(command, limit_seconds=120)
        if outcome.status != 0:
            raise outcome.failure()
    return str(program)
