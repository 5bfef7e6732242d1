#!/usr/bin/env python3
"""Times `report` over made-up fleets of 1,000 and 10,000 hosts with 8 GPUs each.

Each host is a saved `check`, with rates that scatter as healthy cards do. One GPU is slow, and
must be the only one named. The runs come from a folder of files, and as one stream on standard
input. Exits 1 if a target is missed. Needs no GPU, and 600 MB of disk."""

import argparse
import copy
import json
import random
import statistics
import sys
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from comparison.process import Outcome, execute

ROOT = Path(__file__).resolve().parent.parent
GPUS = 8
SMALL_FLEET, LARGE_FLEET = 1_000, 10_000
SLOW_HOST, SLOW_GPU, SLOW_FACTOR = 617, 5, 0.8
MOST_SECONDS, MOST_MIB, MOST_GROWTH = 2, 100, 12


def host_name(number: int) -> str:
    return f"node{number:05}"


def succeed(*command: str | Path) -> Outcome:
    outcome = execute([str(word) for word in command], limit_seconds=600)
    if outcome.status != 0:
        raise outcome.failure()
    return outcome


def eight_gpu_check(program: Path) -> Any:
    # Saved again, so that it has every field that this version writes.
    run = succeed(program, "report", ROOT / "tests/saved/v1/check.json", "-f", "json").document
    gpu = run["gpus"][0]
    results = [result for result in run["results"] if result["gpu"] == gpu["index"]]
    run["host"]["gpu_count"] = GPUS
    run["gpus"] = [gpu | {"index": index, "pci": f"0000:{index + 16:02x}:00.0"}
                   for index in range(GPUS)]
    run["results"] = [result | {"gpu": index} for index in range(GPUS) for result in results]
    return run


def write_fleet(template: Any, folder: Path, hosts: int) -> None:
    generator = random.Random(1)
    run = copy.deepcopy(template)
    folder.mkdir()
    for number in range(hosts):
        run["host"]["name"] = host_name(number)
        for gpu in run["gpus"]:
            gpu["uuid"] = f"GPU-{uuid.UUID(int=generator.getrandbits(128))}"
        for result, original in zip(run["results"], template["results"]):
            factor = generator.gauss(1, 0.015)
            if (number, result["gpu"]) == (SLOW_HOST, SLOW_GPU):
                factor *= SLOW_FACTOR
            result["samples_gb_s"] = [sample * factor for sample in original["samples_gb_s"]]
            result["gb_s"] = original["gb_s"] * factor
        # Python is slow to indent. A line for each field makes a file about as long as a real one.
        text = json.dumps(run, separators=(",\n        ", ": "))
        (folder / f"{host_name(number)}.json").write_text(text)


def from_files(program: Path, folder: Path, form: str) -> Outcome:
    return succeed(program, "report", folder, "-f", form)


def from_a_stream(program: Path, folder: Path, form: str) -> Outcome:
    pipeline = 'find "$1" -type f -exec cat {} + | "$0" report - -f "$2"'
    return succeed("sh", "-c", pipeline, program, folder, form)


Report = Callable[[Path, Path, str], Outcome]
SOURCES: dict[str, Report] = {"files": from_files, "one stream": from_a_stream}


def names_only_the_slow_gpu(report: Report, program: Path, folder: Path) -> bool:
    findings = report(program, folder, "json").document["findings"]
    named = [(finding["host"], finding["gpus"]) for finding in findings]
    return named == [(host_name(SLOW_HOST), [SLOW_GPU])]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float


def costs(report: Report, program: Path, folders: dict[int, Path], form: str,
          rounds: int) -> list[Cost]:
    """The fleets take turns of equal length, so that the machine's busy spells cost each alike."""
    taken: dict[int, list[Cost]] = {hosts: [] for hosts in folders}
    for _ in range(rounds):
        for hosts, folder in folders.items():
            for _ in range(LARGE_FLEET // hosts):
                outcome = report(program, folder, form)
                taken[hosts].append(Cost(outcome.wall_seconds, outcome.peak_mib))
    return [Cost(statistics.mean(run.seconds for run in runs), max(run.peak_mib for run in runs))
            for runs in taken.values()]


def cost_targets(source: str, small: Cost, large: Cost) -> dict[str, bool]:
    growth = large.seconds / small.seconds
    return {
        f"{SMALL_FLEET} hosts from {source}: {small.seconds:.2f} s, target {MOST_SECONDS}":
            small.seconds < MOST_SECONDS,
        f"{SMALL_FLEET} hosts from {source}: {small.peak_mib:.0f} MiB, target {MOST_MIB}":
            small.peak_mib < MOST_MIB,
        f"{LARGE_FLEET} hosts from {source}: {large.seconds:.2f} s and {large.peak_mib:.0f} MiB, "
        f"{growth:.1f} times as long, target {MOST_GROWTH}": growth <= MOST_GROWTH,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/PCIeBandwidth")
    parser.add_argument("--format", default="table")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    program = options.program.resolve()
    targets: dict[str, bool] = {}
    with tempfile.TemporaryDirectory() as scratch:
        folders = {hosts: Path(scratch, str(hosts)) for hosts in (SMALL_FLEET, LARGE_FLEET)}
        for hosts, folder in folders.items():
            write_fleet(eight_gpu_check(program), folder, hosts)
        for source, report in SOURCES.items():
            small, large = costs(report, program, folders, options.format, options.rounds)
            targets |= cost_targets(source, small, large)
        # Last, since a child's peak memory is never below what this process has used.
        targets["the slow GPU is the only one named"] = all(
            names_only_the_slow_gpu(report, program, folder)
            for report in SOURCES.values() for folder in folders.values())
    for text, met in targets.items():
        print("met   " if met else "MISSED", text)
    return int(not all(targets.values()))


if __name__ == "__main__":
    sys.exit(main())
