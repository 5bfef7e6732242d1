"""The files in monitoring/. test_slurm.py runs the health check under Slurm itself."""

import configparser
import re
import shlex
import shutil
import string
import subprocess
from pathlib import Path

import pytest
from common import gpus

from fake_machine import PROGRAM, SOURCE, Abort, Flip, Gpu, Machine
from fake_machine.installation import Installation

FILES = SOURCE / "monitoring"
SERVICE = FILES / "pciebandwidth-check.service"


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_the_alert_rules():
    cases = list(Path(__file__).with_name("alerts").glob("*.yml"))
    subprocess.run(["promtool", "test", "rules", *cases], check=True)


def test_the_units_are_valid(tmp_path):
    shutil.copy(SERVICE.with_suffix(".timer"), tmp_path)
    (tmp_path / SERVICE.name).write_text(
        SERVICE.read_text().replace("ExecStart=PCIeBandwidth", f'ExecStart="{PROGRAM}"'))
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", *tmp_path.iterdir()],
                          capture_output=True, text=True)
    # It only warns of an unknown setting, and speaks of the system's units too.
    assert done.returncode == 0 and "pciebandwidth" not in done.stderr, done.stderr


def test_the_service_writes_the_metrics_that_the_rules_use(run, tmp_path):
    unit = configparser.ConfigParser()
    unit.read_string(SERVICE.read_text().replace("\\\n", ""))
    command = string.Template(unit["Service"]["ExecStart"]).substitute(
        CHECK_OPTIONS="--expect-gpus 2", TEXTFILE_FOLDER=".", STATE_DIRECTORY=".")
    assert run(gpus(1), *command.split()[1:]).status == 1
    written = re.findall(r"^\w+", (tmp_path / "pciebandwidth.prom").read_text(), re.M)
    used = re.findall(r"pciebandwidth_\w+", (FILES / "alerts.yml").read_text())
    assert used and set(used) <= set(written)


@pytest.mark.parametrize("machine, options, drained, status, reason", [
    (gpus(1), "", "", 0, None),
    (gpus(1, busy=True), "", "", 0, None),
    (gpus(1, busy=True), "--strict", "", 0, "gpu-busy: Another process"),
    (Machine(Gpu(), Gpu(faults=[Flip("d2h", onwards=True)])), "", "", 0,
     "data-corruption: Data of GPU 1"),
    (gpus(1, faults=[Abort("clFinish")]), "", "", 0, "gpu-lost: GPU 0"),
    (gpus(1, faults=[Abort("clFinish")]), "", "node1", 0, None),
    (gpus(1, in_opencl=False), "", "", 0, "no GPU can be used"),
    (gpus(1), "--expect-gups 8", "", 2, None),
])
def test_the_health_check(tmp_path, machine, options, drained, status, reason):
    installation = Installation(machine, tmp_path / "machine")
    script = shutil.copytree(FILES, tmp_path / "share/pciebandwidth/monitoring")
    (tmp_path / "bin").mkdir()
    settings = [f"{name}={value}" for name, value in installation.environment.items()]
    write_script(tmp_path / "bin/PCIeBandwidth",
                 f'exec env {shlex.join([*settings, str(PROGRAM)])} "$@" '
                 f"{shlex.join(installation.arguments([]))}")
    write_script(tmp_path / "bin/sinfo", f"echo {drained}")
    write_script(tmp_path / "bin/scontrol", 'printf "%s\\n" "$@"')
    done = subprocess.run([script / "slurm-health-check"], stdout=subprocess.PIPE, text=True,
                          env={"SLURMD_NODENAME": "node1", "CHECK_OPTIONS": options})
    assert done.returncode == status
    if reason:
        assert done.stdout.startswith(
            f"update\nNodeName=node1\nState=DRAIN\nReason=PCIeBandwidth: {reason}")
    else:
        assert done.stdout == ""
