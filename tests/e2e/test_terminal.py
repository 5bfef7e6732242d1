"""Progress and colour appear on terminals only."""

import contextlib
import os
import re
import termios

from common import SMALL, gpus

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
ERASE_LINE = re.compile(r"\x1b\[[02]?K")
LONG_ENOUGH = (*SMALL, "-i", "300")


def on_terminal(start, streams, *arguments, columns=80, **options):
    """Returns the outcome, and what those streams wrote to a terminal."""
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    process = start(gpus(1), *arguments, **dict.fromkeys(streams, theirs), **options)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as screen:
        while chunk := screen.read(4096):
            shown += chunk
    return process.wait(), shown.decode()


def test_progress_gives_the_time_left_fits_and_erases_itself(start):
    outcome, shown = on_terminal(start, ["stderr"], *LONG_ENOUGH, "-f", "json", columns=50)
    assert outcome.one("results")["verified"]
    assert "left" in shown and "\n" not in shown
    lines = ERASE_LINE.sub("", COLOUR.sub("", shown)).split("\r")
    assert max(map(len, lines)) <= 50 and lines[-1] == ""


def test_a_soak_shows_its_rates_live(start):
    _, shown = on_terminal(start, ["stderr"], "soak", "--duration", "1.5")
    assert re.search(r"0\.[12]\d*.*GB/s", shown)


def test_files_and_pipes_get_neither_progress_nor_colour(run):
    outcome = run(gpus(1), "check", "-i", "150")
    assert outcome.stderr == "" and "\x1b" not in outcome.stdout


def test_colour_obeys_no_color(start):
    _, coloured = on_terminal(start, ["stdout", "stderr"], "check")
    _, plain = on_terminal(start, ["stdout", "stderr"], "check", env={"NO_COLOR": "1"})
    assert COLOUR.search(coloured) and not COLOUR.search(plain)
    assert "Gen1 x1" in plain
