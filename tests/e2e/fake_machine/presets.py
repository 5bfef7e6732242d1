"""Machines to try the program on by hand."""

from .cuda import Cuda
from .faults import Flip, Hang, Lose, Slow
from .machine import Errors, Gpu, Link, Machine, Retrain, Switch


def pairs(hidden):
    switches = (Switch(Gpu(weight=2), Gpu(), rate=0.21) for _ in range(3))
    return Machine(*switches, Gpu(), Gpu(), hidden=hidden)


def peers(*faults):
    cards = [Gpu(0.05, peer_rate=0.21, faults=list(faults)) for _ in range(4)]
    return Machine(Switch(*cards[:2], rate=0.05), Switch(*cards[2:], rate=0.05), cuda=Cuda())


def failing_riser():
    changes = [Errors(1, 40, end="port"), Errors(2, 900, end="port"), Retrain(2, "1x1")]
    faults = [Slow(0.5, start=2), Flip("d2h", after=3)]
    return Gpu(0.42, link=Link("1x2", changes=changes), faults=faults)


PRESETS = {
    "one": Machine(Gpu(d2h=0.22, both=0.36, latency=50e-6, speeds={"pageable": 0.4})),
    "two": Machine(Gpu(), Gpu()),
    "vendors": Machine(Gpu(), Gpu(vendor="amd"), Gpu(vendor="intel")),
    "eight": pairs(hidden=False),
    "eight-vm": pairs(hidden=True),
    "peers": peers(),
    "peers-corrupt": peers(Flip("p2p", onwards=True)),
    "degraded": Machine(Gpu(0.84, link=Link("1x4")), Gpu(0.21, link=Link("1x1", card="1x4"))),
    "slow": Machine(Gpu(0.1)),
    "riser": Machine(Gpu(0.42, link=Link("1x2")), failing_riser()),
    "corrupt": Machine(Gpu(faults=[Flip("h2d", onwards=True)])),
    "lost": Machine(Gpu(), Gpu(faults=[Lose(after=0.05)])),
    "hung": Machine(Gpu(), Gpu(faults=[Hang("clFinish", after=0.05)])),
    "busy": Machine(Gpu(0.1, busy=True), Gpu()),
    "laptop": Machine(Gpu(None, vendor="intel", integrated=True, link=None), Gpu()),
    "no-link": Machine(Gpu(name="Tesla T4", link=None), hidden=True),
    "no-opencl": Machine(Gpu(in_opencl=False), cuda=Cuda()),
    "no-driver": Machine(Gpu(in_opencl=False, kernel_driver=False)),
    "no-gpu": Machine(),
}
