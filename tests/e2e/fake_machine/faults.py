"""What goes wrong. A fault strikes the `nth` occasion that matches, or with `onwards` every one
from there on; occasions before `after` seconds do not count.

A fault that names OpenCL's calls and errors also strikes their counterparts on a GPU that CUDA
drives. One that names CUDA's strikes only those."""

from dataclasses import dataclass

FOR_EVER = 10**15
SHORTEST_SPELL = 0.15  # seconds; two of the longest batches

CUDA_CALLS = {
    "clGetDeviceIDs": ["cuDeviceGetCount"],
    "clCreateContext": ["cuDevicePrimaryCtxRetain"],
    "clCreateCommandQueue": ["cuStreamCreate"],
    "clCreateBuffer": ["cuMemAlloc", "cuMemHostAlloc", "cuMemHostRegister"],
    "clBuildProgram": ["cuModuleLoad"],
    "clEnqueueMapBuffer": ["cuMemHostAlloc", "cuMemHostRegister"],
    "clEnqueueUnmapMemObject": ["cuMemFreeHost", "cuMemHostUnregister"],
    "clEnqueueWriteBuffer": ["cuMemcpyHtoD"],
    "clEnqueueReadBuffer": ["cuMemcpyDtoH"],
    "clEnqueueFillBuffer": ["cuMemset"],
    "clEnqueueNDRangeKernel": ["cuLaunchKernel"],
    "clFlush": ["cuStreamQuery"],
    "clFinish": ["cuStreamSynchronize"],
    "clWaitForEvents": ["cuEventSynchronize"],
}
CUDA_ERRORS = {-4: 2, -5: 999, -6: 2, -11: 218}  # out of memory, unknown, invalid PTX


def in_both_apis(occasions):
    return [*occasions, *(counterpart for call, counterparts in CUDA_CALLS.items()
                          if call.startswith(occasions) for counterpart in counterparts)]


@dataclass(kw_only=True)
class Fault:
    nth: int = 1
    onwards: bool = False
    after: float = 0
    error: int = -5  # CL_OUT_OF_RESOURCES; CUDA's are positive, and 719 is one that sticks

    def describe(self, device, through_cuda=False):
        occasions = (self.occasion,) if isinstance(self.occasion, str) else tuple(self.occasion)
        return {
            "action": type(self).__name__.lower(),
            "occasions": in_both_apis(occasions) if through_cuda else occasions,
            "device": device,
            "after": self.after,
            "first": self.nth,
            "last": FOR_EVER if self.onwards else self.nth,
            "error": self.error,
            "cuda_error": self.error if self.error > 0 else CUDA_ERRORS.get(self.error, 1),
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
class Freeze(Fault):
    """Like `Hang`, but every thread stops, as when the driver holds a lock of the kernel's."""

    occasion: str | tuple = "cl"


@dataclass
class Abort(Fault):
    """The driver calls abort() in a call whose name starts like this."""

    occasion: str | tuple = "cl"


@dataclass
class Segfault(Fault):
    """The driver raises SIGSEGV in a call whose name starts like this."""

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


@dataclass
class FailCopy(Fault):
    """Like `Drop`, but the transfer ends with `error`. Under OpenCL only its own event shows that,
    and clFinish succeeds, as in AMD's runtime. Under CUDA the next wait fails."""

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
