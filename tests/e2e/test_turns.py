"""Checks on one host take turns, and no other process's load is blamed on a link."""

import signal

import pytest
from common import SMALL, gpus

from fake_machine import Hang
from fake_machine.hardware import other_process


@pytest.fixture
def holder(start):
    """A check that keeps its turn until it is ended."""
    process = start(gpus(1, faults=[Hang("clFinish")]), "check", "--timeout", "1h", "-f", "json")
    process.wait_for_ledger("fault")
    return process


def beside(process):
    return "--sysfs", process.installation.tree.root


def waiting_check(start, holder):
    process = start(gpus(1), "check", *beside(holder), "--timeout", "1h", "-f", "json")
    process.wait_until(lambda: holder.installation.tree.root in process.open_files())
    return process


def test_a_check_waits_for_another_and_nothing_else_does(start, measure, holder):
    waiting = waiting_check(start, holder)
    measure(gpus(1), *SMALL, "-i", "1", *beside(holder), "--timeout", "1h")
    measure(gpus(1), "check", "--timeout", "1h", "--allow", "slow-transfer")  # on another host
    assert waiting.running() and not waiting.installation.ledger()
    holder.kill()
    outcome = waiting.wait()
    assert (outcome.status, outcome.json["verdict"], outcome.json["notes"]) == (0, "pass", [])


def test_after_its_wait_a_check_goes_ahead_and_blames_no_link(measure, holder):
    outcome = measure(gpus(1, rate=0.08), "check", *beside(holder), "--timeout", "1")
    assert outcome.alarms() == [("gpu-busy", "warn")]
    assert "another check" in outcome.finding("gpu-busy")["message"]
    holder.send_signal(signal.SIGTERM)
    assert "Another check ran" in " ".join(holder.wait().json["notes"])


def test_a_signal_ends_the_wait(start, holder):
    waiting = waiting_check(start, holder)
    waiting.send_signal(signal.SIGINT)
    outcome = waiting.wait()
    assert (outcome.status, outcome.json["verdict"]) == (130, "ungraded")


@pytest.mark.parametrize("arguments", [("check",), ("soak", "--duration", "0.5")])
def test_a_job_that_starts_meanwhile_is_found_before_any_alarm(measure, arguments):
    machine = gpus(1, rate=0.08, nvml=other_process(at=0.05))
    assert measure(machine, *arguments).alarms() == [("gpu-busy", "warn")]
