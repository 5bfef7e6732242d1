#!/usr/bin/env python3
"""Times `report` over made-up fleets of 1,000 and 10,000 hosts with 8 GPUs each.

Each host is a saved `check`, with rates that scatter as healthy cards do. One GPU is slow, and
must be the only one named. Exits 1 if a target is missed. Needs no GPU, and 400 MB of disk."""

import argparse
import copy
import json
import random
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from comparison.process import Outcome, execute

ROOT = Path(__file__).resolve().parent.parent
GPUS = 8
SMALL_FLEET, LARGE_FLEET = 1_000, 10_000
SLOW_HOST, SLOW_GPU, SLOW_FACTOR = 617, 5, 0.8
MOST_SECONDS, MOST_MIB, MOST_GROWTH = 5, 500, 12


def host_name(number: int) -> str:
    return f"node{number:05}"


def eight_gpu_check() -> Any:
    run = json.loads((ROOT / "tests/saved/v1/check.json").read_text())
    gpu = run["gpus"][0]
    results = [result for result in run["results"] if result["gpu"] == gpu["index"]]
    run["host"]["gpu_count"] = GPUS
    run["gpus"] = [gpu | {"index": index, "pci": f"0000:{index + 16:02x}:00.0"}
                   for index in range(GPUS)]
    run["results"] = [result | {"gpu": index} for index in range(GPUS) for result in results]
    return run


def write_fleet(folder: Path, hosts: int) -> None:
    generator = random.Random(1)
    template = eight_gpu_check()
    run = copy.deepcopy(template)
    folder.mkdir()
    for number in range(hosts):
        run["host"]["name"] = host_name(number)
        for result, original in zip(run["results"], template["results"]):
            factor = generator.gauss(1, 0.015)
            if (number, result["gpu"]) == (SLOW_HOST, SLOW_GPU):
                factor *= SLOW_FACTOR
            result["samples_gb_s"] = [sample * factor for sample in original["samples_gb_s"]]
            result["gb_s"] = original["gb_s"] * factor
        # Python is slow to indent. A line for each field makes a file about as long as a real one.
        text = json.dumps(run, separators=(",\n        ", ": "))
        (folder / f"{host_name(number)}.json").write_text(text)


def report(program: Path, folder: Path, *options: str) -> Outcome:
    outcome = execute([str(program), "report", str(folder), *options], limit_seconds=600)
    if outcome.status != 0:
        raise outcome.failure()
    return outcome


def names_only_the_slow_gpu(program: Path, folder: Path) -> bool:
    findings = report(program, folder, "-f", "json").document()["findings"]
    named = [(finding["host"], finding["gpus"]) for finding in findings]
    return named == [(host_name(SLOW_HOST), [SLOW_GPU])]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float


def costs(program: Path, folders: dict[int, Path], form: str, rounds: int) -> list[Cost]:
    """The fleets take turns of equal length, so that the machine's busy spells cost each alike."""
    taken: dict[int, list[Cost]] = {hosts: [] for hosts in folders}
    for _ in range(rounds):
        for hosts, folder in folders.items():
            for _ in range(LARGE_FLEET // hosts):
                outcome = report(program, folder, "-f", form)
                taken[hosts].append(Cost(outcome.wall_seconds, outcome.peak_mib))
    return [Cost(statistics.mean(run.seconds for run in runs), max(run.peak_mib for run in runs))
            for runs in taken.values()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/PCIeBandwidth")
    parser.add_argument("--format", default="table")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = {hosts: Path(scratch, str(hosts)) for hosts in (SMALL_FLEET, LARGE_FLEET)}
        for hosts, folder in folders.items():
            write_fleet(folder, hosts)
        small, large = costs(options.program, folders, options.format, options.rounds)
        found = all(names_only_the_slow_gpu(options.program, each) for each in folders.values())
    growth = large.seconds / small.seconds
    targets = {
        f"{SMALL_FLEET} hosts: {small.seconds:.2f} s, target {MOST_SECONDS}":
            small.seconds < MOST_SECONDS,
        f"{SMALL_FLEET} hosts: {small.peak_mib:.0f} MiB, target {MOST_MIB}":
            small.peak_mib < MOST_MIB,
        f"{LARGE_FLEET} hosts: {large.seconds:.2f} s and {large.peak_mib:.0f} MiB, "
        f"{growth:.1f} times as long, target {MOST_GROWTH}": growth <= MOST_GROWTH,
        "the slow GPU is the only one named": found,
    }
    for text, met in targets.items():
        print("met   " if met else "MISSED", text)
    return int(not all(targets.values()))


if __name__ == "__main__":
    sys.exit(main())
