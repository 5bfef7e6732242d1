import itertools
import os
import re

import pytest

pytest.register_assert_rewrite("fake_machine")

from fake_machine import Machine, Process  # noqa: E402
from fake_machine.paths import UNPACKED_TOOLS  # noqa: E402


def pytest_configure():
    os.environ["PATH"] += f"{os.pathsep}{UNPACKED_TOOLS}"


def pytest_runtest_setup(item):
    chosen = re.findall(r"\w+", os.environ.get("PCIEBW_OPT_IN", "").lower())
    for marker in item.iter_markers("opt_in"):
        if marker.args[0] not in chosen:
            pytest.skip(f"set PCIEBW_OPT_IN={marker.args[0]} to run it")


@pytest.fixture
def api():
    """What the program is given as --api. A file overrides this to run its tests through CUDA."""
    return os.environ.get("PCIEBW_API")


@pytest.fixture
def start(tmp_path, api):
    """start(machine, *arguments) starts the program in tmp_path and returns its Process."""
    numbers = itertools.count()
    processes = []

    def start_program(machine, *arguments, **options):
        folder = tmp_path / f".machine{next(numbers)}"
        process = Process(machine, arguments, folder, cwd=tmp_path, **{"api": api} | options)
        processes.append(process)
        return process

    yield start_program
    for process in processes:
        process.kill()


@pytest.fixture
def run(start):
    """run(machine, *arguments) runs the program to its end and returns the Outcome."""
    return lambda *arguments, **options: start(*arguments, **options).wait()


@pytest.fixture
def measure(run):
    """Like `run`, but asks for JSON and insists on an exit status, 0 unless told."""

    def run_for_json(machine, *arguments, status=0, **options):
        outcome = run(machine, *arguments, "-f", "json", **options)
        assert outcome.status == status, outcome
        return outcome

    return run_for_json


@pytest.fixture
def offline(run):
    """offline(*arguments) runs the program without OpenCL, and insists on an exit status."""

    def run_offline(*arguments, status=0, **options):
        outcome = run(Machine(), *arguments, runtimes=(), layer=False, api=None, **options)
        assert outcome.status == status, outcome
        return outcome

    return run_offline
