"""Real OpenCL runtimes: PoCL always, and others on request."""

import pytest
from common import BRIEF, MIB

from fake_machine import Gpu, Link, Machine, Retrain
from fake_machine.installation import POCL
from fake_machine.paths import LIBRARIES

RUNTIMES = {
    "oclgrind": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "rusticl": "libRusticlOpenCL.so.1",
}
SETTINGS = {
    # Oclgrind corrupts its heap when two threads call it at once, so the layer has them take turns.
    "oclgrind": {"OCLGRIND_CHECK_API": "1", "FAKE_MACHINE_TAKE_TURNS": "1"},
    "rusticl": {"RUSTICL_ENABLE": "llvmpipe"},
}
on_request = pytest.mark.opt_in("runtimes")

ODD_SIZES = ("--min-size", "4099", "-i", "2")
WITHOUT_A_GPU = {
    "copies": (*ODD_SIZES, "-d", "h2d,d2h", "-p", "both"),
    "kernels": (*ODD_SIZES, "-d", "h2d,d2h", "--engine", "kernel"),
    "latency": BRIEF["latency"],
    "both-ways": (*ODD_SIZES, "-d", "bidir", "-p", "both", "--engine", "dma,kernel"),
}
WITH_GPUS = WITHOUT_A_GPU | {
    "check": ("check",),
    "matrix": BRIEF["matrix"],
    "contention": BRIEF["contention"],
    "soak": ("soak", "--duration", "2", "--max-size", "16K"),
    "soak-bidir": ("soak", "--duration", "2", "--max-size", "16K", "-d", "bidir"),
    "tune": ("tune",),
}


def assert_all_verified(outcome):
    records = outcome.json["results"] + outcome.json["latencies"]
    assert all(record["verified"] for record in records), outcome
    assert {record["gpu"] for record in records} == {gpu["index"] for gpu in outcome.json["gpus"]}
    assert outcome.stderr == ""


@pytest.fixture
def beside_pocl(measure):
    return lambda runtime, *arguments, **options: measure(
        *arguments, "-g", "all", "--timeout", "10m", "--allow", "slow-transfer",
        runtimes=[POCL, RUNTIMES[runtime]], env=SETTINGS[runtime], patience=900, **options)


@pytest.mark.parametrize("job", WITHOUT_A_GPU)
def test_plain_pocl(measure, job):
    outcome = measure(Machine(), *WITHOUT_A_GPU[job], layer=False)
    assert outcome.one("gpus")["kind"] == "cpu"
    assert_all_verified(outcome)


@pytest.fixture
def no_loader(tmp_path):
    """An environment in which the search for the loader ends at a file that cannot be loaded."""
    (tmp_path / "libOpenCL.so.1").touch()
    return {"LD_LIBRARY_PATH": f"{tmp_path}:{LIBRARIES}"}


def test_drivers_are_found_without_a_loader(measure, no_loader):
    outcome = measure(Machine(), *ODD_SIZES, "-d", "h2d,d2h", "--engine", "dma,kernel",
                      env=no_loader)
    assert outcome.counters("call") == {}  # only a loader puts the layer over PoCL
    assert_all_verified(outcome)


@pytest.mark.parametrize("variable, value", [
    ("OCL_ICD_FILENAMES", f"missing.so:{POCL}"), ("OCL_ICD_VENDORS", POCL),
    ("OCL_ICD_VENDORS", "./own.icd")])
def test_variables_choose_drivers_without_a_loader(measure, no_loader, tmp_path, variable, value):
    (tmp_path / "own.icd").write_text(f" {POCL}\r\n")
    outcome = measure(Machine(), *ODD_SIZES, layer=False, runtimes=[],
                      env=no_loader | {variable: value})
    assert_all_verified(outcome)


def test_topology_needs_neither_loader_nor_driver(measure, no_loader):
    outcome = measure(Machine(Gpu()), "topology", layer=False, runtimes=[], env=no_loader)
    assert outcome.one("gpus")["pci"]


@on_request
@pytest.mark.parametrize("job", WITHOUT_A_GPU)
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_without_the_layer(beside_pocl, runtime, job):
    if (runtime, job) == ("oclgrind", "both-ways"):
        pytest.skip("two threads need the layer")
    outcome = beside_pocl(runtime, Machine(), *WITHOUT_A_GPU[job], layer=False)
    # Oclgrind's device claims to be a GPU, and so displaces the CPU.
    assert len(outcome.json["gpus"]) == (1 if runtime == "oclgrind" else 2)
    assert_all_verified(outcome)


@on_request
@pytest.mark.parametrize("job", WITH_GPUS)
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_made_a_gpu_by_the_layer(beside_pocl, runtime, job):
    def card():
        # This one wakes late, which makes `check` run its kernel.
        waking = Link("1x1", card="2x1", changes=[Retrain(1, "2x1")])
        link = waking if job == "check" else Link()
        return Gpu(0.01, vendor="intel", platform=runtime, link=link, largest_buffer=2 * MIB)

    outcome = beside_pocl(runtime, Machine(card(), card(), cpu_device=False), *WITH_GPUS[job])
    assert_all_verified(outcome)
