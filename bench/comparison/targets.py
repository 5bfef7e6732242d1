"""What the program is held to. Every bound is on the ratio of our figure to the peer's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from . import figures as f
from . import probes as p
from .figures import Figure, added, constant, over

KIB = 1024
MIB = 1024 * KIB
DIRECTIONS = ("h2d", "d2h")
DEFAULT_BUFFER_MIB = 512
OVERHEAD_MIB = 64


@dataclass(frozen=True)
class Bound:
    least: float = 0
    most: float = math.inf

    def holds(self, ratio: float) -> bool:
        return self.least <= ratio <= self.most

    def __str__(self) -> str:
        if self.least == self.most:
            return f"{self.least:g}"
        if self.most == math.inf:
            return f">= {self.least:g}"
        return f"<= {self.most:g}" if self.least == 0 else f"{self.least:g} to {self.most:g}"


EQUAL = Bound(1, 1)
NO_LESS = Bound(least=1)
NO_MORE = Bound(most=1)


@dataclass(frozen=True)
class Target:
    title: str
    beside: str
    ours: Figure
    peer: Figure
    must: Bound | None = None
    goal: Bound | None = None


def default_run() -> Iterator[Target]:
    yield Target("Default run, s", "limit", over(p.DEFAULT, f.wall_seconds), constant(1), NO_MORE)
    allowed = added(over(p.BARE, f.peak_mib), constant(DEFAULT_BUFFER_MIB + OVERHEAD_MIB))
    yield Target("Default run, peak MiB", f"buffer + context + {OVERHEAD_MIB}",
                 over(p.DEFAULT, f.peak_mib, max), allowed, NO_MORE)


def pinned() -> Iterator[Target]:
    for way in DIRECTIONS:
        ours, theirs = f.rate(direction=way), f.nv_value(p.NV_COPY[way])
        yield Target(f"Pinned 512 MiB {way}, GB/s", "nvbandwidth", over(p.PINNED, ours),
                     over(p.NV_ONE_WAY, theirs), Bound(0.99), NO_LESS)
        yield Target("  its range over runs, %", "nvbandwidth",
                     over(p.PINNED, ours, f.spread_percent),
                     over(p.NV_ONE_WAY, theirs, f.spread_percent), goal=NO_MORE)
    for unit, read in (("s", f.wall_seconds), ("peak MiB", f.peak_mib)):
        yield Target(f"Pinned 512 MiB each way, {unit}", "nvbandwidth", over(p.PINNED, read),
                     over(p.NV_ONE_WAY, read))
    yield Target("Fastest pinned sample, GB/s", "the link", over(p.PINNED, f.fastest_sample, max),
                 over(p.PINNED, f.link("rate_gb_s")), NO_MORE)


def bidir() -> Iterator[Target]:
    theirs = added(*(over(p.NV_BOTH_WAYS, f.nv_value(test)) for test in p.NV_BIDIR))
    yield Target("Both ways, sum, GB/s", "nvbandwidth", over(p.BIDIR, f.total_rate), theirs,
                 Bound(0.9), NO_LESS)


def kernel() -> Iterator[Target]:
    for way in DIRECTIONS:
        yield Target(f"Kernel engine {way}, GB/s", "nvbandwidth",
                     over(p.KERNEL, f.rate(direction=way)),
                     over(p.NV_KERNELS, f.nv_value(p.NV_KERNEL[way])), Bound(0.97), Bound(1.01))
    yield Target("Fastest kernel sample, GB/s", "the link", over(p.KERNEL, f.fastest_sample, max),
                 over(p.KERNEL, f.link("rate_gb_s")), NO_MORE)


def latency() -> Iterator[Target]:
    yield Target("Host memory read, ns", "nvbandwidth", over(p.LATENCY, f.host_read_ns),
                 over(p.NV_READS, f.nv_value(p.NV_LATENCY)), Bound(0.97, 1.03), Bound(0.99, 1.01))


def small() -> Iterator[Target]:
    for name, size, must in (("1 MiB", MIB, 0.96), ("64 KiB", 64 * KIB, 0.9),
                             ("4 KiB", 4 * KIB, 0.65)):
        for way in DIRECTIONS:
            read = f.rate(direction=way, size_bytes=size, memory="pinned")
            yield Target(f"Queued {name} {way}, GB/s", "CUDA", over(p.SMALL, read),
                         over(p.CUDA, read), Bound(must), NO_LESS)


def tune() -> Iterator[Target]:
    for way in DIRECTIONS:
        yield Target(f"Staged pageable {way}, GB/s", "CUDA, pageable",
                     over(p.TUNE, f.staged_rate(way)),
                     over(p.CUDA, f.rate(direction=way, memory="pageable")), Bound(3), Bound(7))
    yield Target("tune, s", "limit", over(p.TUNE, f.wall_seconds, max), constant(20), NO_MORE)


def check() -> Iterator[Target]:
    yield Target("check, s", "nvbandwidth", over(p.CHECK, f.wall_seconds),
                 over(p.NV_ONE_WAY, f.wall_seconds), Bound(most=0.3), Bound(most=0.2))
    for way in DIRECTIONS:
        yield Target(f"check {way}, GB/s", "nvbandwidth", over(p.CHECK, f.rate(direction=way)),
                     over(p.NV_ONE_WAY, f.nv_value(p.NV_COPY[way])), Bound(0.98, 1.02))


def verdicts() -> Iterator[Target]:
    yield Target("check, runs that pass", "runs", over(p.CHECK, f.passed, sum),
                 f.run_count(p.CHECK), EQUAL)
    for position, field in enumerate(("generation", "width")):
        yield Target(f"check, link {field}", "nvidia-smi", over(p.CHECK, f.link(field), min),
                     over(p.NVIDIA_SMI, f.column(position)), EQUAL)
    for probe, code, status in ((p.TOO_FEW, "gpu-missing", 1), (p.TOO_SLOW, "slow-transfer", 1),
                                (p.BUSY, "gpu-busy", 0)):
        yield Target(f"check, {code} when due", "runs", over(probe, f.found(code, status), sum),
                     f.run_count(probe), EQUAL)


def soak() -> Iterator[Target]:
    yield Target("soak, verified GB/s", "our plain copies", over(p.SOAK, f.verified_rate),
                 over(p.PLAIN, f.rate_in_turns), Bound(0.93), Bound(0.98))


def compare() -> Iterator[Target]:
    for probe in (p.DEFAULT, p.PINNED):
        yield Target(f"compare {probe.name}, not worse", "pairs of runs",
                     f.pairs_not_worse(probe), f.pair_count(probe), EQUAL)


def long_soak() -> Iterator[Target]:
    yield Target("3-minute soak, passes", "runs", over(p.LONG_SOAK, f.passed, sum),
                 f.run_count(p.LONG_SOAK), EQUAL)
    yield Target("3-minute soak, peak MiB", "3-second soak", over(p.LONG_SOAK, f.peak_mib),
                 over(p.SOAK, f.peak_mib), Bound(most=1.02))


USUAL_GROUPS = {"default": default_run, "pinned": pinned, "bidir": bidir, "kernel": kernel,
                "latency": latency, "small": small, "tune": tune, "check": check,
                "verdicts": verdicts, "soak": soak, "compare": compare}
GROUPS = USUAL_GROUPS | {"long-soak": long_soak}
