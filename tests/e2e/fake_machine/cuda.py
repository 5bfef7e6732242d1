"""NVIDIA's CUDA driver, as the stand-in in tests/layer/cuda plays it."""

from dataclasses import dataclass

from .paths import LIBRARIES

MULTIPROCESSORS, INTEGRATED, PCI_BUS, PCI_DEVICE, PCI_DOMAIN = 16, 18, 33, 34, 50
HOST_REGISTER_SUPPORTED = 99
INTRODUCED = {
    "cuDeviceGetUuid": 9020,
    "cuDevicePrimaryCtxRelease_v2": 11000,
    "cuMemcpyBatchAsync": 12080,
    "cuMemcpyBatchAsync_v2": 13000,
}


@dataclass
class Cuda:
    version: int = 13000  # 12080 is 12.8; the functions of later versions are missing
    lacks: tuple = ()  # further functions that are missing
    refuses_ptx: bool = False
    order: tuple | None = None  # of the cards that it offers, by their order in the machine

    def install(self, folder):
        library = (LIBRARIES / "libtest_cuda.so").read_bytes()
        too_new = [name for name, version in INTRODUCED.items() if version > self.version]
        for name in (*self.lacks, *too_new):
            symbol = name.encode() + b"\0"
            assert symbol in library, name
            library = library.replace(symbol, b"_" + symbol[1:])
        folder.mkdir()
        (folder / "libcuda.so.1").write_bytes(library)

    def describe(self, cards):
        ordered = [cards[position] for position in self.order] if self.order else cards
        return {"version": self.version, "refuses_ptx": self.refuses_ptx, "cards": ordered}


def attributes(gpu, address):
    domain, bus, device = (int(part, 16) for part in address.split(".")[0].split(":"))
    return [[MULTIPROCESSORS, 2], [INTEGRATED, int(gpu.integrated)], [PCI_BUS, bus],
            [PCI_DEVICE, device], [PCI_DOMAIN, domain],
            [HOST_REGISTER_SUPPORTED, int(not gpu.refuses_own_pages)]]
