import pytest

from fake_machine import Gpu, Link, Machine
from saved_runs import COMMANDS, FORMATS, load, path_of, save, scaled

# Many long samples, so that a loaded machine cannot make a difference inconclusive.
PATIENT = ("--min-size", "4M", "-s", "1", "-i", "60")


def outcomes(comparison):
    return [[case["outcome"] for case in gpu["cases"]] for gpu in comparison.json["gpus"]]


@pytest.mark.parametrize("in_vm", [False, True])
def test_a_slowdown_of_a_tenth_is_caught_on_the_gpu_that_has_it(measure, offline, in_vm):
    for rate, file in ((0.21, "old.json"), (0.189, "new.json")):
        measure(Machine(Gpu(0.21), Gpu(rate), hidden=in_vm), "-g", "all", *PATIENT, "-o", file)
    steady, slowed = outcomes(offline("compare", "old.json", "new.json", "-f", "json", status=1))
    assert "worse" not in steady
    assert slowed == ["worse"]


def test_a_gpu_that_has_gone_fails_and_one_left_out_does_not(measure, offline):
    measure(Machine(Gpu(), Gpu()), "check", "-o", "both.json")
    measure(Machine(Gpu(), Gpu()), "check", "-g", "0", "-o", "chosen.json")
    measure(Machine(Gpu(), Gpu(in_opencl=False)), "check", "-o", "gone.json")
    for new, status, presence in (("chosen.json", 0, "left-out"), ("gone.json", 1, "gone")):
        comparison = offline("compare", "both.json", new, "--tolerance", "90", "-f", "json",
                             status=status)
        assert [gpu["presence"] for gpu in comparison.json["gpus"]] == ["both", presence]


def test_a_narrower_link_is_listed_beside_its_cost(measure, offline):
    measure(Machine(Gpu(0.42, link=Link("1x2"))), "check", "-o", "old.json")
    measure(Machine(Gpu(0.21, link=Link("1x1", card="1x2"))), "check", "-o", "new.json")
    comparison = offline("compare", "old.json", "new.json", "-f", "json", status=1)
    assert outcomes(comparison) == [["worse", "worse"]]
    change = {"what": "link", "old": "Gen1 x2", "new": "Gen1 x1"}
    assert change in comparison.json["gpus"][0]["changes"]


@pytest.mark.parametrize("command", [command for command in COMMANDS if command != "topology"])
def test_a_run_is_the_same_as_itself(offline, command):
    comparison = offline("compare", path_of(command), path_of(command), "-f", "json")
    assert {outcome for gpu in outcomes(comparison) for outcome in gpu} == {"same"}


@pytest.mark.parametrize("factor, tolerance, outcome, status", [
    (0.97, "5", "same", 0), (0.9, "5", "worse", 1), (0.9, "15", "same", 0), (1.1, "5", "better", 0),
])
def test_the_tolerance_decides(offline, tmp_path, factor, tolerance, outcome, status):
    new = save(tmp_path / "new.json", scaled(load("check"), factor))
    comparison = offline("compare", path_of("check"), new, "--tolerance", tolerance, "-f", "json",
                         status=status)
    assert outcomes(comparison)[0] == [outcome, outcome]


def test_a_new_failure_is_a_regression_and_is_named(offline, tmp_path):
    failed = load("check") | {"verdict": "fail", "findings": [
        {"code": "link-errors", "severity": "fail", "gpus": [0], "message": "5,000 errors.",
         "action": "Reseat it."}]}
    new = save(tmp_path / "new.json", failed)
    for name in FORMATS:
        assert "link-errors" in offline("compare", path_of("check"), new, "-f", name,
                                        status=1).stdout
    assert "No regression" in offline("compare", new, path_of("check")).stdout


def test_runs_that_cannot_be_compared_exit_2(offline, tmp_path):
    unlike = offline("compare", path_of("check"), path_of("latency"), status=2)
    assert "no case in common" in unlike.stderr
    (tmp_path / "new.json").touch()
    assert "new.json: it is empty" in offline("compare", path_of("check"), "new.json",
                                              status=2).stderr
