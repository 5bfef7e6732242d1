"""A pseudo-terminal to run the program on, and what a person would see there."""

import contextlib
import os
import re
import termios

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
ERASE_LINE, CURSOR_UP = "\x1b[K", "\x1b[A"


class Terminal:
    """Starts the program with these of its streams on a terminal."""

    def __init__(self, start, streams, machine, *arguments, columns=80, rows=24, **options):
        self._size = (rows, columns)
        self._ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, self._size)
        self.process = start(machine, *arguments, **dict.fromkeys(streams, theirs), **options)
        os.close(theirs)
        self._written = b""

    @property
    def text(self):
        return self._written.decode(errors="replace")

    def read_until(self, pattern):
        while not re.search(pattern, COLOUR.sub("", self.text)):
            self._written += os.read(self._ours, 4096)

    def wait(self):
        with contextlib.suppress(OSError), open(self._ours, "rb", buffering=0) as screen:
            while chunk := screen.read(4096):
                self._written += chunk
        return self.process.wait()

    def screens(self):
        """The lines as they stood before each erasing, and at the end. Whatever is erased must
        have neither wrapped nor scrolled away."""
        rows, columns = self._size
        screens, lines, drawing = [], [""], False
        text = COLOUR.sub("", self.text).replace("\r\n", "\n")
        for piece in filter(None, re.split(r"(\r|\n|\x1b\[.)", text)):
            if piece == "\r":
                if drawing:
                    assert len(lines) <= rows and max(map(len, lines)) < columns, lines
                    screens.append(list(lines))
                drawing = False
            elif piece == ERASE_LINE:
                lines[-1] = ""
            elif piece == CURSOR_UP:
                assert lines.pop() == ""
            elif piece == "\n":
                lines.append("")
            else:
                assert not piece.startswith("\x1b")
                lines[-1] += piece
                drawing = True
        return [*screens, lines]
