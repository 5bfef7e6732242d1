"""`soak` against bad risers and cables."""

import json
import signal

import pytest
from common import DIRECTIONS, MIB, gpus, near

from fake_machine import Drop, Errors, Flip, Gpu, Link, Machine, Retrain, Slow, Switch, validate


def soak(seconds, *options):
    return ("soak", "--duration", seconds, *options)


def test_a_healthy_pair_passes_though_it_shares_an_uplink_and_has_old_errors(measure):
    machine = Machine(Switch(Gpu(link=Link(errors=5000)), Gpu(), rate=0.21))
    outcome = measure(machine, *soak(1.5, "--strict"))
    assert outcome.all("findings", code="link-errors") == []
    for gpu in (0, 1):
        record = outcome.one("soaks", gpu=gpu)
        assert 50 * MIB < record["verified_bytes"] < sum(outcome.counters(f"bytes {gpu}").values())
        assert sum(point["length_ns"] for point in record["timeline"]) >= 1.4e9
        # The worker's clock can lag by 0.2 s, and its last turn is not counted.
        assert record["elapsed_ns"] >= 1.1e9 and len(record["timeline"]) > 1


def test_both_directions_at_once(measure):
    # A soak's rates are means, so turns are long beside a wait for a busy core.
    outcome = measure(gpus(1, both=0.2), *soak(2, "-d", "bidir", "--min-size", "8M"))
    for direction in DIRECTIONS:
        assert outcome.rate(direction=direction, bidirectional=True) == near(0.1)
    assert outcome.json["verdict"] == "pass"


@pytest.mark.parametrize("flow", [(), ("-d", "bidir")])
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_one_flipped_bit_among_hundreds_of_transfers(measure, direction, flow):
    machine = gpus(1, faults=[Flip(direction, nth=257)])
    outcome = measure(machine, *soak(1, "--max-size", "64K", *flow), status=1)
    finding = outcome.finding("data-corruption")
    assert (finding["gpus"], finding["direction"]) == ([0], direction)
    damage = outcome.one("results", gpu=0, direction=direction)["corruption"]
    assert damage["offset_bytes"] == Flip.OFFSET
    assert damage["expected"][0] ^ damage["found"][0] == Flip.BIT
    record = outcome.one("soaks", gpu=0)
    assert record["transfers"] > 300 and record["corrupt_turns"] == 1
    assert sum(point["corrupt"] for point in record["timeline"]) == 1


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_stale_data_cannot_pass(measure, direction):
    outcome = measure(gpus(1, faults=[Drop(direction, nth=257)]), *soak(0.7, "--max-size", "64K"),
                      status=1)
    assert outcome.finding("data-corruption")["direction"] == direction


def test_errors_are_blamed_on_the_port_that_counts_them(measure):
    link = Link(errors=5000, changes=[Errors(at=0.3, count=5400, end="port")])
    outcome = measure(gpus(1, link=link), *soak(1), status=1)
    finding = outcome.finding("link-errors")
    assert finding["device"] == "0000:00:01.0" and "400" in finding["message"]
    assert sum(point["errors"] for point in outcome.one("soaks")["timeline"]) == 400


@pytest.mark.parametrize("kind, severity", [
    ("correctable", "info"), ("replay", "info"), ("nonfatal", "fail")])
def test_a_single_error(measure, kind, severity):
    machine = gpus(1, link=Link(changes=[Errors(at=0.2, count=1, kind=kind)]))
    outcome = measure(machine, *soak(0.6), status=int(severity == "fail"))
    assert outcome.finding("link-errors")["severity"] == severity


def test_without_counters_errors_cannot_be_seen(run):
    outcome = run(gpus(1, link=Link(errors=None)), *soak(0.5))
    text = " ".join(outcome.stdout.lower().split())
    assert "errors cannot be seen" in text and "no errors" not in text


def test_a_retrain_shows_next_to_its_dip(run):
    link = Link("1x2", changes=[Retrain(1.2, "1x1"), Retrain(2.2, "1x2")])
    machine = gpus(1, rate=0.42, link=link, faults=[Slow(0.5, start=1.2, length=1)])
    outcome = run(machine, *soak(3, "-f", "json"))
    assert outcome.finding("link-unstable")["severity"] == "warn"
    timeline = outcome.one("soaks")["timeline"]
    narrow = [point for point in timeline if point["link"]["width"] == 1]
    assert 0 < len(narrow) < len(timeline) and timeline[-1]["link"]["width"] == 2
    assert min(point["h2d"]["lowest_gb_s"] for point in narrow) < 0.25


def test_a_rate_that_keeps_falling(measure):
    swings = Slow(0.5, start=0.6, length=0.6, period=1.2)
    outcome = measure(gpus(1, rate=0.23, faults=[swings]), *soak(3))
    assert ("unsteady-rate", "warn") in outcome.alarms()


def test_files_are_rewritten_while_it_runs_and_survive_a_freeze(start, tmp_path):
    file = tmp_path / "soak.json"
    process = start(gpus(1), *soak("1h", "-o", file.name))

    def verified():
        soaks = json.loads(file.read_text())["soaks"] if file.exists() else []
        return sum(record["verified_bytes"] for record in soaks)

    process.wait_until(verified)
    first = verified()
    process.wait_until(lambda: verified() > first)
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert validate(file.read_text())["complete"] is False
