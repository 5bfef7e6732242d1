"""Each OpenCL call of a run fails in turn."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from common import BRIEF, gpus

from fake_machine import Fail, Gpu, Machine

OUT_OF_HOST_MEMORY, BUILD_PROGRAM_FAILURE, INVALID_VALUE = -6, -11, -30
CAUSE = "failed with CL_OUT_OF_RESOURCES"
# Copies so large that a sample is one of them, which makes every run's calls the same.
SHORTEST = ("--min-size", "1M", "-s", "1", "-i", "1", "-d", "h2d,d2h")


def occasions(outcome, most):
    """The first calls of each function and its last, as (function, nth)."""
    return [(function, nth) for function, count in outcome.counters("call").items()
            for nth in sorted({*range(1, min(count, most) + 1), count})]


def assert_handled(outcome):
    if outcome.status == 3:
        assert len(outcome.stderr.splitlines()) == 1 and CAUSE in outcome.stderr, outcome
        return
    assert outcome.status in (0, 1), outcome
    lost = outcome.all("findings", code="gpu-lost")
    assert bool(lost) == (outcome.status == 1), outcome
    assert all(CAUSE in finding["message"] for finding in lost), outcome
    assert outcome.all("findings", code="data-corruption") == [], outcome
    for record in outcome.json["results"] + outcome.json["latencies"]:
        assert record["verified"] or record["problem"], outcome


def fail_in_turn(run, arguments, chosen):
    def attempt(occasion):
        function, nth = occasion
        machine = Machine(Gpu(), cpu_device=False, faults=[Fail(function, nth=nth)])
        outcome = run(machine, *arguments, "-f", "json")
        assert_handled(outcome)
        # How often a function is called can depend on timing.
        assert outcome.ledger[f"fault {function}"] or outcome.ledger[f"call {function}"] < nth > 1

    with ThreadPoolExecutor(3) as pool:
        assert len(list(pool.map(attempt, chosen))) > 5


def test_every_call_of_the_main_run(run, measure):
    healthy = measure(Machine(Gpu(), cpu_device=False), *SHORTEST)
    fail_in_turn(run, SHORTEST, occasions(healthy, most=100))


@pytest.mark.parametrize("arguments", [
    (*SHORTEST, "--engine", "kernel"), ("soak", "--duration", "0.1", "--allow", "slow-transfer"),
    ("latency", "-i", "1")])
def test_the_calls_that_kernels_add(run, measure, arguments):
    healthy = measure(gpus(1), *arguments)
    fail_in_turn(run, arguments, [
        (function, nth) for function, nth in occasions(healthy, most=1)
        if function.startswith(("clCreate", "clBuild", "clSet", "clEnqueueND", "clFlush"))
        and function != "clCreateBufferNV"])


def test_a_compiler_that_fails_costs_only_the_kernels(measure):
    machine = gpus(1, faults=[Fail("clBuildProgram", onwards=True, error=BUILD_PROGRAM_FAILURE)])
    outcome = measure(machine, *BRIEF["measure"])
    assert all(result["verified"] for result in outcome.all("results", engine="dma"))
    assert {result["problem"]["kind"] for result in outcome.all("results", engine="kernel")} == {
        "unsupported"}


@pytest.mark.parametrize("command", ["measure", "check", "soak"])
def test_a_run_that_could_allocate_nothing_is_no_success(run, command):
    machine = gpus(1, faults=[Fail("clCreateBuffer", onwards=True, error=OUT_OF_HOST_MEMORY)])
    outcome = run(machine, *(SHORTEST if command == "measure" else BRIEF[command]))
    assert outcome.status == 3, outcome
    assert "CL_OUT_OF_HOST_MEMORY" in outcome.stdout + outcome.stderr


@pytest.mark.parametrize("function, error, name", [
    ("clEnqueueFillBuffer", INVALID_VALUE, "CL_INVALID_VALUE"),
    ("clEnqueueWriteBuffer", -58, "error -58")])
def test_a_refused_call_is_no_lost_gpu(run, function, error, name):
    machine = gpus(1, faults=[Fail(function, onwards=True, error=error)])
    outcome = run(machine, "--min-size", "1M", "-s", "1", "-i", "1", "-d", "h2d", "-f", "json")
    assert outcome.status == 3 and outcome.all("findings", code="gpu-lost") == [], outcome
    assert outcome.one("results")["problem"] == {
        "kind": "unsupported", "message": f"{function} failed with {name}"}
