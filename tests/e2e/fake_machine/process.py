import contextlib
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .installation import POCL, Installation
from .outcome import Outcome
from .paths import PROGRAM

PATIENCE = 120  # seconds; only a hang takes this long


class Process:
    """The program, running on a machine. `wrapper` is a command that runs it, such as taskset."""

    def __init__(self, machine, arguments, folder, *, cwd, env=None, wrapper=(), runtimes=(POCL,),
                 layer=True, api=None, patience=PATIENCE, **popen_options):
        self.installation = Installation(machine, folder, runtimes, layer, api)
        self._cwd = cwd
        self._patience = patience
        self._arguments = self.installation.arguments(arguments)
        self._streams = {name: tempfile.TemporaryFile() for name in ("stdout", "stderr")}
        self._popen = subprocess.Popen(
            [*wrapper, PROGRAM, *self._arguments], cwd=cwd, stdin=subprocess.DEVNULL,
            env=self.installation.environment | (env or {}), **(self._streams | popen_options))
        self.pid = self._popen.pid
        self.send_signal = self._popen.send_signal

    def running(self):
        return self._popen.poll() is None

    def child(self):
        """The number of the process that measures."""
        for status in Path("/proc").glob("[0-9]*/status"):
            with contextlib.suppress(OSError):  # it has ended
                if f"\nPPid:\t{self.pid}\n" in status.read_text(errors="replace"):
                    return int(status.parent.name)
        raise ProcessLookupError

    def open_files(self):
        with contextlib.suppress(FileNotFoundError):  # one was closed meanwhile
            return [link.readlink() for link in Path(f"/proc/{self.pid}/fd").iterdir()]
        return []

    def wait_until(self, condition):
        deadline = time.monotonic() + self._patience
        while not condition():
            assert self.running(), self.wait()
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def wait_for_ledger(self, prefix, at_least=1):
        """Waits until the counters whose names start like this add up to so much."""
        self.wait_until(lambda: at_least <= sum(
            count for name, count in self.installation.ledger().items() if name.startswith(prefix)))

    def wait(self):
        status = self._popen.wait(self._patience)
        addresses = list(self.installation.tree.addresses.values())
        outcome = Outcome(self._arguments, status, self._text("stdout"), self._text("stderr"),
                          self.installation.ledger(), addresses)
        # A failing test then shows all of it; pytest cuts an assertion's message short.
        sys.stderr.write(outcome.stderr)
        # The child's exit status is not the program's, so a sanitizer's verdict shows only here.
        assert not re.search(r"SUMMARY: \w+Sanitizer|: runtime error: ", outcome.stderr)
        outcome.validate_documents(self._cwd)
        return outcome

    def kill(self):
        self._popen.kill()
        self._popen.wait()

    def _text(self, name):
        self._streams[name].seek(0)
        return self._streams[name].read().decode()
