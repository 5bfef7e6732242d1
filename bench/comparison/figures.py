"""How a number is read from one run, and how the runs of a probe become one figure."""

import itertools
import statistics
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .process import Outcome, Unmeasured, execute
from .session import Probe, Session

Reading = Callable[[Outcome], float]


@dataclass(frozen=True)
class Figure:
    probes: tuple[Probe, ...]
    value: Callable[[Session], float]


def constant(value: float) -> Figure:
    return Figure((), lambda _: value)


def over(probe: Probe, read: Reading,
         summary: Callable[[Sequence[float]], float] = statistics.median) -> Figure:
    return Figure((probe,), lambda session: summary([read(run) for run in session.runs(probe)]))


def added(*figures: Figure) -> Figure:
    return Figure(sum((figure.probes for figure in figures), ()),
                  lambda session: sum(figure.value(session) for figure in figures))


def spread_percent(values: Sequence[float]) -> float:
    if len(values) < 2:
        raise Unmeasured("a spread needs two runs")
    return 100 * (max(values) - min(values)) / statistics.median(values)


def number(entries: list[Any], field: str, **wanted: object) -> float:
    """A field of the first entry that has the wanted values."""
    for entry in entries:
        if all(entry.get(key) == value for key, value in wanted.items()):
            if entry[field] is None:
                raise Unmeasured(f"{field} is unknown: {entry.get('problem')}")
            return float(entry[field])
    raise Unmeasured(f"no {field} for {wanted}")


def wall_seconds(run: Outcome) -> float:
    return run.wall_seconds


def peak_mib(run: Outcome) -> float:
    return run.peak_mib


def rate(**case: object) -> Reading:
    return lambda run: number(run.document()["results"], "gb_s", **case)


def nv_value(test: str) -> Reading:
    """Of the first GPU. nvbandwidth lists a test again if it fails, and still exits 0."""
    def read(run: Outcome) -> float:
        cases = run.document()["nvbandwidth"]["testcases"]
        last = [case for case in cases if case["name"] == test][-1]
        if last["status"] != "Passed":
            raise Unmeasured(f"{test}: {last['status']}")
        return float(last["bandwidth_matrix"][0][0])
    return read


def total_rate(run: Outcome) -> float:
    return number(run.document()["totals"], "gb_s")


def rate_in_turns(run: Outcome) -> float:
    """Of moving as many bytes one way as the other, one after the other."""
    return statistics.harmonic_mean([rate(direction=way)(run) for way in ("h2d", "d2h")])


def verified_rate(run: Outcome) -> float:
    soaks = run.document()["soaks"]
    return number(soaks, "verified_bytes") / number(soaks, "elapsed_ns")


def staged_rate(direction: str) -> Reading:
    return lambda run: number(run.document()["tunings"][0]["directions"], "staged_gb_s",
                              direction=direction)


def host_read_ns(run: Outcome) -> float:
    return number(run.document()["latencies"], "median_ns", kind="host-read")


def passed(run: Outcome) -> float:
    return float(run.document()["verdict"] == "pass")


def found(code: str, status: int) -> Reading:
    return lambda run: float(run.status == status and any(
        finding["code"] == code for finding in run.document()["findings"]))


def link(field: str) -> Reading:
    return lambda run: number([run.document()["gpus"][0]["link"]], field)


def column(position: int) -> Reading:
    return lambda run: float(run.output.split(",")[position])


def fastest_sample(run: Outcome) -> float:
    return float(max(sample for result in run.document()["results"]
                     for sample in result["samples_gb_s"]))


def pairs_not_worse(probe: Probe) -> Figure:
    """How many ordered pairs of the probe's runs `compare` lets pass."""
    def count(session: Session) -> float:
        with tempfile.TemporaryDirectory() as folder:
            runs = session.runs(probe)
            paths = [Path(folder, f"{index}.json") for index in range(len(runs))]
            for path, run in zip(paths, runs):
                path.write_text(run.output)
            outcomes = [execute([session.program, "compare", str(old), str(new)], 10)
                        for old, new in itertools.permutations(paths, 2)]
        for outcome in outcomes:
            if outcome.status not in (0, 1):
                raise outcome.failure()
        return sum(outcome.status == 0 for outcome in outcomes)
    return Figure((probe,), count)


def run_count(probe: Probe) -> Figure:
    return over(probe, wall_seconds, len)


def pair_count(probe: Probe) -> Figure:
    return over(probe, wall_seconds, lambda runs: len(runs) * (len(runs) - 1))
