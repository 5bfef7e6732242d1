"""Progress and colour appear on terminals only."""

import re

import pytest
from common import SMALL, gpus
from terminal import COLOUR, Terminal

from fake_machine import Errors, Flip, Gpu, Link, Machine, Retrain

LONG_ENOUGH = (*SMALL, "-i", "300")


def on_terminal(start, streams, *arguments, machine=None, **options):
    """Returns the outcome, and the terminal that those streams wrote to."""
    terminal = Terminal(start, streams, machine or gpus(1), *arguments, **options)
    return terminal.wait(), terminal


def test_progress_gives_the_time_left_fits_and_erases_itself(start):
    outcome, terminal = on_terminal(start, ["stderr"], *LONG_ENOUGH, "-f", "json", columns=50)
    assert outcome.one("results")["verified"]
    assert "left" in terminal.text and "\n" not in terminal.text
    assert terminal.screens()[-1] == [""]


def test_a_soak_shows_each_gpus_link_rates_and_errors_live(start):
    link = Link("1x2", changes=[Errors(0.2, 400), Retrain(0.2, "1x1")])
    # A single flip could strike a copy of the set-up, which is not checked.
    machine = Machine(Gpu(), Gpu(link=link, faults=[Flip("h2d", onwards=True)]), Gpu(busy=True))
    outcome, terminal = on_terminal(start, ["stderr"], "soak", "--duration", "1.5", "--skip-busy",
                                    machine=machine)
    *_, (header, healthy, failing, skipped, footer), left_behind = terminal.screens()
    assert re.fullmatch("GPU +Address +Link +Max link +h2d GB/s +d2h GB/s +Errors +State", header)
    rates = r"0\.[12]\d* +0\.[12]\d*"
    first, second, third = outcome.addresses
    assert re.fullmatch(f" +0 +{first} +Gen1 x1 +Gen1 x1 +{rates} +0 +copying", healthy)
    assert re.fullmatch(f" +1 +{second} +Gen1 x1 +Gen1 x2 +{rates} +400 +corrupt", failing)
    assert re.fullmatch(f" +2 +{third}( +-){{5}} +skipped", skipped)
    assert "soaking" in footer and left_behind == [""]


@pytest.mark.parametrize("count", [8, 16])
def test_a_soak_of_many_gpus_fits_a_terminal(start, count):
    _, terminal = on_terminal(start, ["stderr"], "soak", "--duration", "1", "--max-size", "64K",
                              machine=gpus(count, rate=0.02))
    labels = [line.split()[0] for line in terminal.screens()[-2][1:-1]]
    assert labels == [str(gpu) for gpu in range(count)]


def test_files_and_pipes_get_neither_progress_nor_colour(run):
    outcome = run(gpus(1), "check", "-i", "150")
    assert outcome.stderr == "" and "\x1b" not in outcome.stdout


def test_colour_obeys_no_color(start):
    _, coloured = on_terminal(start, ["stdout", "stderr"], "check")
    _, plain = on_terminal(start, ["stdout", "stderr"], "check", env={"NO_COLOR": "1"})
    assert COLOUR.search(coloured.text) and not COLOUR.search(plain.text)
    assert "Gen1 x1" in plain.text
