"""Runs the recipes of docs/fleets.md, as they stand there, under a real Slurm. Needs root."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

import pytest

from fake_machine import PROGRAM, SOURCE, Flip, Gpu, Link, Machine, validate
from fake_machine.installation import Installation

pytestmark = pytest.mark.opt_in("slurm")


def healthy(**changes):
    return Gpu(0.42, link=Link("1x2"), **changes)


NODES = {
    "node1": Machine(healthy(), healthy()),
    "node2": Machine(healthy(), healthy(faults=[Flip("d2h", onwards=True)])),
    "node3": Machine(healthy()),
    "node4": Machine(healthy(), healthy()),
}


def recipe(heading):
    page = (SOURCE / "docs" / "fleets.md").read_text()
    return re.search(rf"^## {heading}\n.*?```sh\n(.*?)```", page, re.S | re.M)[1]


def install(folder):
    """Puts a PCIeBandwidth in the folder that sees the machine of the node that it runs on."""
    lines = ["#!/bin/sh", 'case "$1 $(hostname)" in']
    for node, machine in NODES.items():
        installation = Installation(machine, folder / node)
        settings = [f"{name}={value}" for name, value in installation.environment.items()]
        lines.append(f'"check {node}") exec env {shlex.join([*settings, str(PROGRAM)])} "$@" '
                     f"{shlex.join(installation.arguments([]))} ;;")
    lines += [f'*) exec {shlex.quote(str(PROGRAM))} "$@" ;;', "esac\n"]
    for name, text in (("PCIeBandwidth", "\n".join(lines)),
                       ("health-check", recipe("A node health check"))):
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)


@pytest.fixture
def folder():
    # The paths of sockets must be short, which pytest's folders are not.
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def test_the_documented_recipes_find_the_bad_nodes(folder):
    install(folder)
    (folder / "recipes").write_text(f"""
        set +e
        {recipe("Check every node")}
        set -e
        PCIeBandwidth report results/ -o fleet.json
        srun --nodelist=node1,node2 --nodes=2 health-check
        sinfo --list-reasons --noheader --format='%N %E' >drained
    """)
    cluster = subprocess.run(
        ["unshare", "--net", "--mount", "--uts", "--pid", "--kill-child", "--mount-proc",
         Path(__file__).with_name("slurm_cluster.sh"), "recipes", *NODES],
        cwd=folder, env=os.environ | {"PATH": f"{folder}:/usr/sbin:{os.environ['PATH']}"},
        timeout=120)
    assert cluster.returncode == 0, [log.read_text() for log in folder.glob("*.log")]

    fleet = validate((folder / "fleet.json").read_text())
    assert [host["name"] for host in fleet["hosts"]] == ["node2", "node3", "node1", "node4"]
    assert [(found["host"], found["code"]) for found in fleet["findings"]] == [
        ("node2", "data-corruption"), ("node3", "gpu-missing")]
    nodes = json.loads((folder / "results" / "node1.json").read_text())["host"]["nodes"]
    assert {core for node in nodes for core in node["allowed_cores"]} == os.sched_getaffinity(0)
    assert (folder / "drained").read_text() == "node2 PCIeBandwidth check exited 1\n"
