"""What goes wrong. A fault strikes the `nth` occasion that matches, or with `onwards` every one
from there on; occasions before `after` seconds do not count."""

from dataclasses import dataclass

FOR_EVER = 10**15
SHORTEST_SPELL = 0.15  # seconds; two of the longest batches


@dataclass(kw_only=True)
class Fault:
    nth: int = 1
    onwards: bool = False
    after: float = 0
    error: int = -5  # CL_OUT_OF_RESOURCES

    def describe(self, device):
        return {
            "action": type(self).__name__.lower(),
            "occasions": [self.occasion] if isinstance(self.occasion, str) else self.occasion,
            "device": device,
            "after": self.after,
            "first": self.nth,
            "last": FOR_EVER if self.onwards else self.nth,
            "error": self.error,
        }


@dataclass
class Fail(Fault):
    """A call whose name starts like this returns `error`."""

    occasion: str | tuple = "cl"


@dataclass
class Hang(Fault):
    """A call whose name starts like this never returns."""

    occasion: str | tuple = "cl"


@dataclass
class Flip(Fault):
    """A transfer of 4 KiB or more in this direction arrives with BIT flipped in byte OFFSET."""

    occasion: str
    OFFSET = 1234
    BIT = 0x10


@dataclass
class Drop(Fault):
    """A transfer of 4 KiB or more in this direction takes its time and moves nothing."""

    occasion: str


def Lose(after=0.0):
    """The GPU drops off the bus."""
    calls = ("clCreate", "clBuild", "clEnqueue", "clFlush", "clFinish", "clWaitForEvents")
    return Fail(calls, after=after, onwards=True)


@dataclass
class Slow:
    """Transfers run at `speed` times their rate for `length` seconds, and again every `period`."""

    speed: float
    start: float = 0
    length: float = FOR_EVER
    period: float = FOR_EVER

    def __post_init__(self):
        # A batch keeps the speed at which it was queued, so it could step over every shorter spell.
        assert self.length >= SHORTEST_SPELL
        assert self.period == FOR_EVER or self.period - self.length >= SHORTEST_SPELL
