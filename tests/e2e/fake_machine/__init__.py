"""Describes a machine, and runs the real program on it. See docs/testing.md."""

from .cuda import Cuda
from .faults import Abort, Drop, Fail, FailCopy, Flip, Freeze, Hang, Lose, Segfault, Slow
from .machine import Errors, Gpu, Link, Machine, PeerLimit, Retrain, Switch
from .outcome import Outcome, validate
from .paths import BUILD, PROGRAM, SOURCE
from .process import Process

__all__ = [
    "BUILD", "PROGRAM", "SOURCE", "Abort", "Cuda", "Drop", "Errors", "Fail", "FailCopy", "Flip",
    "Freeze", "Gpu", "Hang", "Link", "Lose", "Machine", "Outcome", "PeerLimit", "Process",
    "Retrain", "Segfault", "Slow", "Switch", "validate",
]
