"""The runs that the benchmark makes."""

from collections.abc import Callable

from .process import Unmeasured
from .session import ONCE, Probe, Session, built

Command = Callable[[Session], list[str]]
ANY_VERDICT = (0, 1)

NV_COPY = {"h2d": "host_to_device_memcpy_ce", "d2h": "device_to_host_memcpy_ce"}
NV_KERNEL = {"h2d": "host_to_device_memcpy_sm", "d2h": "device_to_host_memcpy_sm"}
NV_BIDIR = ("host_to_device_bidirectional_memcpy_ce", "device_to_host_bidirectional_memcpy_ce")
NV_LATENCY = "host_device_latency_sm"


def ours(arguments: str) -> Command:
    return lambda session: [session.program, *arguments.split(), "-f", "json"]


def nvbandwidth(*tests: str) -> Command:
    def command(session: Session) -> list[str]:
        if session.nvbandwidth is None:
            raise Unmeasured("needs --nvbandwidth PATH")
        return [session.nvbandwidth, "--json", "-t", *tests]
    return command


WARM_UP = Probe("warm-up", ours(""), every=ONCE)
DEFAULT = Probe("default run", ours(""), every=2)
BARE = Probe("bare OpenCL context", lambda _: [built("bare_context.cpp")])
PINNED = Probe("pinned copies", ours("--min-size 512M -s 1 -d h2d,d2h"), every=2)
NV_ONE_WAY = Probe("nvbandwidth, one way", nvbandwidth(*NV_COPY.values()), every=2)
CHECK = Probe("check", ours("check -g 0"), every=1, statuses=ANY_VERDICT)
BIDIR = Probe("both ways", ours("--min-size 512M -s 1 -d bidir"))
NV_BOTH_WAYS = Probe("nvbandwidth, both ways", nvbandwidth(*NV_BIDIR))
KERNEL = Probe("kernel copies", ours("--min-size 512M -s 1 -d h2d,d2h --engine kernel"))
NV_KERNELS = Probe("nvbandwidth, kernel copies", nvbandwidth(*NV_KERNEL.values()))
LATENCY = Probe("latency", ours("latency"))
NV_READS = Probe("nvbandwidth, latency", nvbandwidth(NV_LATENCY))
# Small copies differ by a tenth from run to run, so their medians need many runs.
SMALL = Probe("small copies", ours("--min-size 4K --max-size 1M -d h2d,d2h"), every=1)
CUDA = Probe("CUDA baseline", lambda _: [built("cuda_baseline.cu")], every=1)
TUNE = Probe("tune", ours("tune"), every=12)
SOAK = Probe("soak", ours("soak -g 0 --duration 3s"), every=8, statuses=ANY_VERDICT)
# Not of the soak's size: a single buffer that small can stay in the CPU's cache.
PLAIN = Probe("plain copies", ours("--min-size 512M -s 1 -d h2d,d2h -i 50 --no-verify"), every=8)
NVIDIA_SMI = Probe("nvidia-smi", lambda session: [
    "nvidia-smi", "-i", session.runs(CHECK)[0].document()["gpus"][0]["pci"],
    "--query-gpu=pcie.link.gen.max,pcie.link.width.current", "--format=csv,noheader"], every=ONCE)
TOO_FEW = Probe("check, wanting more GPUs", ours("check -g 0 --expect-gpus 999"), every=ONCE,
                statuses=ANY_VERDICT)
TOO_SLOW = Probe("check, wanting more speed", ours("check -g 0 --min-rate 9999"), every=ONCE,
                 statuses=ANY_VERDICT)
BUSY = Probe("check, beside a computing process",
             lambda session: [built("busy_gpu.cu"), *CHECK.command(session)], every=ONCE,
             statuses=ANY_VERDICT)
LONG_SOAK = Probe("long soak", ours("soak -g 0 --duration 3m"), every=ONCE, statuses=ANY_VERDICT,
                  limit_seconds=240)

# Each of ours stands next to its peer.
IN_ORDER = (DEFAULT, BARE, PINNED, NV_ONE_WAY, CHECK, BIDIR, NV_BOTH_WAYS, KERNEL, NV_KERNELS,
            LATENCY, NV_READS, SMALL, CUDA, TUNE, SOAK, PLAIN, NVIDIA_SMI, TOO_FEW, TOO_SLOW, BUSY,
            LONG_SOAK)
