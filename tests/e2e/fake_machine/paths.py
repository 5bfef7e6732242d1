import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("PCIEBW_BUILD", SOURCE / "build")).resolve()
PROGRAM = Path(os.environ.get("PCIEBW_PROGRAM", BUILD / "PCIeBandwidth")).resolve()
LIBRARIES = BUILD / "tests" / "layer"
UNPACKED_TOOLS = SOURCE / "build" / "tools" / "usr" / "bin"  # by scripts/test
KERNEL_CACHE = BUILD / "tests" / "kernel-cache"
