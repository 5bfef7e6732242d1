"""Runs the program under QEMU, on a real Linux kernel with several NUMA nodes.

The guest boots the newest Debian kernel in /boot, or in PCIEBW_GUEST_ROOT/boot where a kernel
package was merely unpacked (dpkg-deb -x). It has no network, and sees this machine's /usr.
"""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from fake_machine import BUILD, PROGRAM, validate
from fake_machine.installation import Installation

# In the order to load them. A kernel that lacks one has it built in, or does not need it.
MODULES = ("virtio_ring", "virtio", "virtio_pci_modern_dev", "virtio_pci_legacy_dev", "virtio_pci",
           "netfs", "fscache", "9pnet", "9pnet_virtio", "9p")

INIT = """#!/busybox sh
/busybox mkdir -p /proc /sys /dev /tools
/busybox --install -s /tools
export PATH=/tools
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
mount -t cgroup2 none /sys/fs/cgroup; echo +memory +cpuset >/sys/fs/cgroup/cgroup.subtree_control
ln -s usr/lib usr/lib64 usr/bin /
for module in /modules/*; do insmod "$module"; done

share() { mkdir -p "$2"; mount -t 9p -o trans=virtio,msize=512000,cache="$3" "$1" "$2"; }

# confined FILE=VALUE... -- COMMAND runs it in a cgroup of its own.
confined() {
  group=$(mktemp -d /sys/fs/cgroup/XXXXXX)
  while [ "$1" != -- ]; do echo "${1#*=}" >"$group/${1%%=*}"; shift; done
  shift; echo 0 >"$group/cgroup.procs"; exec "$@"
}

# Runs a command, and notes what the kernel says of its pages and threads meanwhile.
observe() {
  name=$1; shift
  "$@" >/output 2>"$name.stderr" &
  while cat /proc/$!/numa_maps /proc/$!/task/*/status >/seen 2>/dev/null; [ -d /proc/$! ]; do
    grep -E 'anon=|Cpus_allowed_list' /seen; sleep 0.3
  done | sort -u >"$name.seen"
  wait $!; echo $? >"$name.status"
  cp /output "$name.json"
}
"""


@dataclass
class Node:
    cpus: str | None
    mebibytes: int


@dataclass
class Observation:
    """What the program reported, and what the guest's kernel showed while it ran."""

    status: int
    stderr: str
    document: dict | None
    seen: str

    @classmethod
    def read(cls, stem):
        status, stderr, output, seen = (
            stem.with_suffix(end).read_text() for end in (".status", ".stderr", ".json", ".seen"))
        return cls(int(status), stderr, validate(output) if output else None, seen)

    def cores_with_a_bound_thread(self):
        return {int(core) for core in re.findall(r"Cpus_allowed_list:\s+(\d+)$", self.seen, re.M)}

    def nodes_of_bound_buffers(self, least_bytes):
        """For each node that a large mapping was bound to, the nodes that held its pages."""
        nodes = {}
        for bound, pages, rest in re.findall(r" bind:(\d+) .*anon=(\d+) (.*)", self.seen):
            if int(pages) * 4096 >= least_bytes:
                nodes.setdefault(int(bound), set()).update(map(int, re.findall(r"N(\d+)=", rest)))
        return nodes


def newest_kernel():
    root = Path(os.environ.get("PCIEBW_GUEST_ROOT", "/"))
    kernels = list((root / "boot").glob("vmlinuz-*"))
    assert kernels, "install linux-image-amd64, or set PCIEBW_GUEST_ROOT"
    kernel = max(kernels, key=lambda file: file.stat().st_mtime)
    return kernel, root / "lib/modules" / kernel.name.removeprefix("vmlinuz-")


def write_initramfs(folder, script, modules):
    root = folder / "initramfs"
    (root / "modules").mkdir(parents=True)
    shutil.copy(shutil.which("busybox"), root)
    files = {file.name.split(".")[0]: file for file in modules.rglob("*.ko*")}
    for number, name in enumerate(name for name in MODULES if name in files):
        shutil.copy(files[name], root / "modules" / f"{number}-{files[name].name}")
    (root / "init").write_text(script)
    (root / "init").chmod(0o755)
    subprocess.run("find . | busybox cpio -o -H newc >../initrd", shell=True, cwd=root, check=True)
    return folder / "initrd"


def node_options(nodes):
    options = ["-m", str(sum(node.mebibytes for node in nodes))]
    for number, node in enumerate(nodes):
        option = f"node,nodeid={number}" + (f",cpus={node.cpus}" if node.cpus else "")
        if node.mebibytes:
            options += ["-object", f"memory-backend-ram,id=m{number},size={node.mebibytes}M"]
            option += f",memdev=m{number}"
        options += ["-numa", option]
    sockets = sum(1 for node in nodes if node.cpus)
    return [*options, "-smp", f"{2 * sockets},sockets={sockets},cores=2"]


def observe_in_guest(folder, nodes, machine, runs):
    """`runs` maps a name to (wrapper, arguments). Each node with CPUs has two."""
    installation = Installation(machine, folder)
    environment = [f"{name}={value}" for name, value in installation.environment.items()]
    script, options = INIT, node_options(nodes)
    for tag, path in enumerate(dict.fromkeys([Path("/usr"), BUILD, PROGRAM.parent, folder])):
        cache, access = ("mmap", "") if path == folder else ("loose", ",readonly=on")
        script += f"share s{tag} {shlex.quote(str(path))} {cache}\n"
        options += ["-virtfs", f"local,path={path},mount_tag=s{tag},security_model=none{access}"]
    for name, (wrapper, arguments) in runs.items():
        arguments = installation.arguments([*arguments, "--timeout", "5m", "-f", "json"])
        command = [folder / name, *wrapper, "env", *environment, PROGRAM, *arguments]
        script += f"observe {shlex.join(map(str, command))}\n"

    kernel, modules = newest_kernel()
    initrd = write_initramfs(folder, script + "sync; poweroff -f\n", modules)
    # With a thread for each CPU, QEMU 7.2 now and then locks the guest's kernel up.
    subprocess.run(
        ["qemu-system-x86_64", "-M", "q35", "-accel", "tcg,thread=single", "-nic", "none",
         "-display", "none", "-serial", "stdio", "-no-reboot", "-kernel", kernel, "-initrd", initrd,
         "-append", "console=ttyS0 quiet panic=-1", *options],
        stdin=subprocess.DEVNULL, check=True, timeout=900)
    return {name: Observation.read(folder / name) for name in runs}
