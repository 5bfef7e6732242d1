"""What `cmake --install` gives: the program, its manual page and its bash completion."""

import re
import subprocess

import pytest

from fake_machine import BUILD


def output_of(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def test_nothing_for_developers_is_installed(prefix):
    assert sorted(path.name for path in prefix.iterdir()) == ["bin", "share"]
    assert [path.name for path in (prefix / "bin").iterdir()] == ["PCIeBandwidth"]


def test_the_manual_page_renders_cleanly_with_every_option(prefix):
    page = output_of("groff", "-man", "-ww", "-Tascii", "-P-cbou",
                     prefix / "share/man/man1/PCIeBandwidth.1")
    help_text = output_of(prefix / "bin/PCIeBandwidth", "--help-all")
    assert set(re.findall(r"--\w[\w-]+", page)) == set(re.findall(r"--\w[\w-]+", help_text))


@pytest.mark.parametrize("line, offered", [
    ("co", ["contention", "compare"]),
    ("--d", ["--direction"]),
    ("-g 0 soak --d", ["--direction", "--duration"]),
    ("--sysfs soak --d", ["--direction"]),
    ("-f j", ["json", "junit"]),
    ("--format = j", ["json", "junit"]),
    ("-d h2d,b", ["h2d,bidir"]),
    ("-i ", []),
    ("--sysfs r", ["results"]),
    ("report run", ["run 1.json"]),
    ("-o run", ["run 1.json"]),
])
def test_completion(prefix, tmp_path, line, offered):
    (tmp_path / "results").mkdir()
    (tmp_path / "run 1.json").touch()
    script = """source "$0"; COMP_WORDS=(PCIeBandwidth "$@"); COMP_CWORD=$#
                _PCIeBandwidth PCIeBandwidth "${!#}"
                for word in "${COMPREPLY[@]}"; do echo "$word"; done"""
    completion = prefix / "share/bash-completion/completions/PCIeBandwidth"
    words = output_of("bash", "-c", script, completion, *line.split(" "), cwd=tmp_path)
    assert words.splitlines() == offered
