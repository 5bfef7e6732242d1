"""Real OpenCL runtimes: PoCL always, and others on request."""

import pytest
from common import BRIEF, SMALL

from fake_machine import Gpu, Link, Machine, Retrain

POCL = "libpocl.so.2"
OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
RUSTICL = "libRusticlOpenCL.so.1"
SETTINGS = {"OCLGRIND_CHECK_API": "1", "RUSTICL_ENABLE": "llvmpipe"}
others = pytest.mark.opt_in("runtimes")

ODD_SIZES = ("--min-size", "4099", "-s", "2", "-i", "2", "-d", "all", "-p", "both",
             "--engine", "dma,kernel")


def assert_all_verified(outcome):
    """Apart from what the runtime cannot do."""
    records = outcome.json["results"] + outcome.json["latencies"]
    measured = [each for each in records if (each["problem"] or {}).get("kind") != "unsupported"]
    assert measured and all(record["verified"] for record in measured), outcome
    assert outcome.stderr == ""


@pytest.mark.parametrize("arguments", [ODD_SIZES, BRIEF["latency"],
                                       pytest.param(BRIEF["tune"], marks=others)])
def test_plain_pocl(measure, arguments):
    outcome = measure(Machine(), *arguments, layer=False)
    assert outcome.one("gpus")["kind"] == "cpu"
    assert_all_verified(outcome)
    kernels = outcome.all("results", engine="kernel", memory="pinned") + outcome.json["latencies"]
    assert kernels and all(record["verified"] for record in kernels)


@others
@pytest.mark.parametrize("command", BRIEF)
@pytest.mark.parametrize("runtime", [OCLGRIND, RUSTICL])
def test_every_command_on_another_runtime(measure, runtime, command):
    """The layer only makes the device a GPU, whose link wakes late so that every kernel runs."""
    link = Link("1x1", card="2x1", changes=[Retrain(1, "2x1")])
    machine = Machine(Gpu(vendor="intel", link=link, largest_buffer=32 << 20), cpu_device=False)
    arguments = ODD_SIZES if command == "measure" else BRIEF[command]
    outcome = measure(machine, *arguments, "--allow", "slow-transfer", runtimes=[runtime],
                      env=SETTINGS)
    assert_all_verified(outcome)


@others
@pytest.mark.parametrize("runtime", [OCLGRIND, RUSTICL])
def test_beside_pocl_as_a_second_platform(measure, runtime):
    outcome = measure(Machine(), *SMALL, "-i", "2", "-g", "all", "-d", "all",
                      runtimes=[POCL, runtime], layer=False, env=SETTINGS)
    # Oclgrind's device claims to be a GPU, and so displaces the CPU.
    assert len(outcome.json["gpus"]) == (1 if runtime == OCLGRIND else 2)
    assert_all_verified(outcome)
