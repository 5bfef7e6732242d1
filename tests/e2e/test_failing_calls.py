"""Each OpenCL call of a run fails in turn."""

import pytest
from common import BRIEF, gpus
from in_turn import (SHORTEST, SHORTEST_SOAK, assert_failure_handled, occasions, one_gpu,
                     strike_in_turn)

from fake_machine import Fail

OUT_OF_HOST_MEMORY, BUILD_PROGRAM_FAILURE, INVALID_VALUE = -6, -11, -30


def fail_in_turn(run, arguments, chosen):
    faults = [Fail(function, nth=nth) for function, nth in chosen]
    for outcome in strike_in_turn(run, arguments, faults):
        assert_failure_handled(outcome, "failed with CL_OUT_OF_RESOURCES")


def test_every_call_of_the_main_run(run, measure):
    fail_in_turn(run, SHORTEST, occasions(measure(one_gpu(), *SHORTEST), most=100))


@pytest.mark.parametrize("arguments", [
    (*SHORTEST, "--engine", "kernel"), SHORTEST_SOAK, ("latency", "-i", "1")])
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
