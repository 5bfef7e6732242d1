"""Runs one program and records what it printed, its wall time and its peak memory."""

import json
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any


class Unmeasured(Exception):
    """Why a run or a figure has no value."""


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    errors: str
    wall_seconds: float
    peak_mib: float

    @cached_property
    def document(self) -> Any:
        return json.loads(self.output)

    def failure(self) -> Unmeasured:
        said = " ".join((self.errors or self.output).split())
        return Unmeasured(f"exit status {self.status}: {said[-400:]}")


def execute(command: Sequence[str], limit_seconds: float) -> Outcome:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output,
                                     stderr=errors, start_new_session=True)
        except OSError as error:
            raise Unmeasured(str(error)) from error
        watchdog = threading.Timer(limit_seconds, os.killpg, (child.pid, signal.SIGKILL))
        watchdog.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
            wall_seconds = time.perf_counter() - start
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGKILL)
            raise
        finally:
            watchdog.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        if wall_seconds >= limit_seconds:
            raise Unmeasured(f"still running after {limit_seconds:g} s")
        output.seek(0)
        errors.seek(0)
        return Outcome(child.returncode, output.read().decode(errors="replace"),
                       errors.read().decode(errors="replace"), wall_seconds,
                       usage.ru_maxrss / 1024)
