"""Describes a machine, and runs the real program on it. See docs/testing.md."""

from .faults import Drop, Fail, Flip, Hang, Lose, Slow
from .machine import Errors, Gpu, Link, Machine, Retrain, Switch
from .outcome import Outcome, validate
from .paths import BUILD, PROGRAM, SOURCE
from .process import Process

__all__ = [
    "BUILD", "PROGRAM", "SOURCE", "Drop", "Errors", "Fail", "Flip", "Gpu", "Hang", "Link", "Lose",
    "Machine", "Outcome", "Process", "Retrain", "Slow", "Switch", "validate",
]
