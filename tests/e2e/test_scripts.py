"""The project's own tools: the check of includes, and how the scripts ask for packages."""

import shutil
import subprocess
import sys

import pytest

from fake_machine import SOURCE


@pytest.mark.parametrize("file, header, fault", [
    ("src/runner/a.cpp", "model/units.hpp", None),
    ("src/runtimes/a.cpp", "runtimes/api.hpp", None),
    ("src/model/a.cpp", "runtimes/api.hpp", "model may not include"),
    ("src/diagnose/a.cpp", "../formats/private.hpp", "diagnose may not include"),
    ("src/runner/a.cpp", "hwloc.h", "hwloc.h must not reach runner"),
    ("src/main.cpp", "runtimes/api.hpp", "CL/cl.h must not reach cli"),
    ("tests/layer/a.cpp", "model/units.hpp", "layer may not include"),
    ("src/misc/a.cpp", "vector", "misc is not a known module"),
])
def test_includes(tmp_path, file, header, fault):
    files = {"src/model/units.hpp": "cstdint",
             "src/runtimes/api.hpp": "CL/cl.h",
             "src/formats/private.hpp": "string", file: header}
    for name, included in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f'#include "{included}"\n')
    done = subprocess.run([sys.executable, SOURCE / "scripts/check_includes.py", tmp_path],
                          capture_output=True, text=True)
    assert done.returncode == (1 if fault else 0)
    assert f"{file}: {fault}" in done.stdout if fault else done.stdout == ""


def test_without_apt_the_missing_packages_are_named(tmp_path):
    for tool in ("bash", "dirname", "realpath"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    done = subprocess.run([SOURCE / "scripts/run"], capture_output=True, text=True,
                          env={"PATH": tmp_path, "PCIEBW_BUILD_DIR": tmp_path / "build"})
    assert (done.returncode, done.stdout) == (3, "")
    assert "Debian packages: g++ ninja-build cmake" in done.stderr
