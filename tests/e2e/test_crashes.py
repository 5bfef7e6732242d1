"""A driver that aborts or faults takes only the measuring process with it."""

import os
import signal

import pytest
from common import MIB, SMALL, gpus
from in_turn import SHORTEST, SHORTEST_SOAK, occasions, one_gpu, strike_in_turn

from fake_machine import Abort, Errors, Flip, Freeze, Gpu, Hang, Link, Machine, Segfault, validate

CRASHES = {Abort: "the driver called abort()", Segfault: "the driver crashed (segmentation fault)"}
each_crash = pytest.mark.parametrize("crash", CRASHES)
each_api = pytest.mark.parametrize("api", ["opencl", "cuda"])


def assert_outlived(outcome, cause):
    calls = outcome.counters("call")
    if "clCreateContext" not in calls and "cuDevicePrimaryCtxRetain" not in calls:
        assert (outcome.status, outcome.json["verdict"]) == (3, "fail"), outcome
        assert cause.removeprefix("the ") in outcome.finding("not-measured")["message"]
    elif outcome.status == 0:
        assert f"after the run had ended, {cause}" in outcome.stderr, outcome
        assert outcome.json["complete"]
        assert [result["verified"] for result in outcome.json["results"]] == [True, True]
    else:
        assert (outcome.status, outcome.alarms()) == (1, [("gpu-lost", "fail")]), outcome
        lost = outcome.finding("gpu-lost")
        assert lost["gpus"] == [0] and cause in lost["message"]
        assert outcome.json["complete"] is False and outcome.json["verdict"] in ("fail", None)


@each_api
@each_crash
def test_in_each_call_in_turn(run, measure, crash):
    """Every call of the main run, then those that kernels add. Of a query, the first and last."""
    copying = measure(one_gpu(), *SHORTEST)
    usual = [(function, nth) for function, nth in occasions(copying, most=100)
             if "Get" not in function or (function, nth) in occasions(copying, most=1)]
    soaking = measure(one_gpu(), *SHORTEST_SOAK)
    added = [(function, 1) for function in soaking.counters("call")
             if function not in copying.counters("call")]
    for arguments, chosen in (SHORTEST, usual), (SHORTEST_SOAK, added):
        faults = [crash(function, nth=nth) for function, nth in chosen]
        for outcome in strike_in_turn(run, arguments, faults):
            assert_outlived(outcome, CRASHES[crash])


@each_api
@each_crash
def test_of_several_gpus_at_work_the_one_in_the_call_is_lost(measure, crash):
    machine = Machine(Gpu(), Gpu(faults=[crash("clFinish", nth=3)]), Gpu())
    outcome = measure(machine, *SMALL, "-g", "all", status=1)
    lost = outcome.finding("gpu-lost")
    assert (lost["gpus"], lost["device"]) == ([1], outcome.addresses[1])


def test_what_was_measured_is_written_to_every_output(measure, tmp_path):
    machine = gpus(1, faults=[Abort("clEnqueueWriteBuffer", after=0.15)])
    outcome = measure(machine, "--min-size", "1M", "--max-size", "64M", "-i", "3", "-o", "n.json",
                      status=1)
    first = outcome.one("results", size_bytes=MIB)
    assert first["verified"] and len(first["samples_gb_s"]) == 3
    assert validate((tmp_path / "n.json").read_text()) == outcome.json


def test_a_soak_keeps_the_faults_that_it_saw_before_the_crash(measure):
    card = Gpu(link=Link(changes=[Errors(0.1, 900)]),
               faults=[Flip("d2h", after=0.2), Abort("clFinish", after=0.8)])
    outcome = measure(Machine(card), "soak", "--duration", "1h", status=1)
    assert {("data-corruption", "fail"), ("gpu-lost", "fail")} <= set(outcome.alarms())
    assert "900 link errors" in outcome.finding("gpu-lost")["message"]


def test_allowing_a_lost_gpu_does_not_pass_the_rest_unmeasured(measure):
    outcome = measure(gpus(1, faults=[Abort("clFinish")]), "check", "--allow", "gpu-lost", status=3)
    assert outcome.alarms() == [("not-measured", "fail")]


def test_a_crash_on_no_gpus_thread_is_put_down_to_all_in_flight(start):
    process = start(gpus(2, faults=[Hang("clFinish")]), *SMALL, "-g", "all", "-f", "json")
    process.wait_for_ledger("fault", at_least=2)
    os.kill(process.child(), signal.SIGABRT)
    outcome = process.wait()
    lost = outcome.all("findings", code="gpu-lost")
    assert (outcome.status, [finding["gpus"] for finding in lost]) == (1, [[0], [1]])
    assert "any of them may be the cause" in lost[0]["message"]


def test_a_driver_that_freezes_every_thread(measure):
    machine = Machine(Gpu(), Gpu(faults=[Freeze("clEnqueueReadBuffer")]))
    outcome = measure(machine, *SMALL, "-g", "1", "--timeout", "1", status=1)
    hung = outcome.finding("gpu-hung")
    assert hung["gpus"] == [1] and "froze the whole process" in hung["message"]


def test_a_kill_as_for_lack_of_memory_blames_no_gpu(start):
    process = start(gpus(1, faults=[Hang("clFinish")]), "check", "-f", "json")
    process.wait_for_ledger("fault")
    os.kill(process.child(), signal.SIGKILL)
    outcome = process.wait()
    assert (outcome.status, outcome.alarms()) == (3, [("not-measured", "fail")])
    assert "signal 9" in outcome.finding("not-measured")["message"]
