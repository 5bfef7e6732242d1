#!/usr/bin/env python3
"""Usage: scripts/tidy.py BUILD CACHE JOBS FILE...

Runs clang-tidy on the units of BUILD that hold or include these files. A unit is the sources that
the build compiles as one, so their headers are parsed once. They are concatenated, not included,
since some checks look only at the main file. CACHE remembers the units that passed, by content."""

import hashlib
import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIGURATION = ROOT / ".clang-tidy"
TIDY = ["clang-tidy-22", "--quiet", f"--config-file={CONFIGURATION}"]
FINDING = re.compile(r"^(?=\S.*:\d+:\d+: (?:error|warning): )", re.MULTILINE)
USING = re.compile(r"using (?:\w*::)+(\w+);")


@dataclass
class Unit:
    sources: list[Path]
    command: list[str]  # the compiler and its options
    file: Path  # where the sources are concatenated

    def write(self) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text("".join(f"{line}\n" for _, _, line in self.lines()))

    def lines(self) -> Iterator[tuple[Path, int, str]]:
        for source in self.sources:
            for number, line in enumerate(source.read_text().split("\n"), 1):
                yield source, number, line

    def options(self) -> list[str]:
        return [*self.command[1:], "-iquote", str(self.sources[0].parent)]

    def headers(self) -> list[Path]:
        # A header that is missing is listed too, and left for clang-tidy to report.
        rule = subprocess.run([self.command[0], *self.options(), "-M", "-MG", self.file],
                              capture_output=True, text=True).stdout
        named = shlex.split(rule.replace("\\\n", " "))[2:]
        return [Path(name).resolve() for name in named if Path(name).exists()]

    def with_true_places(self, report: str) -> str:
        """clang-tidy ignores #line when it prints."""
        places = [f"{source}:{number}" for source, number, _ in self.lines()]
        return re.sub(re.escape(str(self.file)) + r":(\d+)",
                      lambda match: places[int(match[1]) - 1], report)


def units_of(build: Path, named: set[Path]) -> list[Unit]:
    commands: dict[Path, list[str]] = {}
    groups = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        included = re.findall(r'#include "(.+)"', file.read_text()) if build in file.parents else []
        group = [source for source in map(Path, included or [file]) if source not in commands]
        words = shlex.split(entry["command"])
        commands |= dict.fromkeys(group, words[:words.index("-o")])
        groups.append(group)
    groups += [[file] for file in sorted(named) if file.suffix == ".cpp" and file not in commands]
    usual = commands[ROOT / "src/main.cpp"]
    return [Unit(group, commands.get(group[0], usual), build / "tidy" / group[0].relative_to(ROOT))
            for group in groups if group]


def unused_using_declarations(source: Path) -> Iterator[str]:
    """misc-unused-using-decls misses one whose name another source of the unit uses."""
    text = source.read_text()
    for number, line in enumerate(text.split("\n"), 1):
        match = USING.fullmatch(line)
        if match and len(re.findall(rf"\b{match[1]}\b", text)) == 1:
            yield (f"{source}:{number}:{match.start(1) + 1}: error: using decl '{match[1]}' is "
                   "unused [misc-unused-using-decls,-warnings-as-errors]\n")


def findings_in(unit: Unit, named: set[Path], cache: Path, version: str) -> list[str]:
    unit.write()
    files = unit.sources + unit.headers()
    if named.isdisjoint(files):
        return []
    # Without the clone's path, so that another clone finds the same key.
    key = hashlib.sha256(repr([version, unit.command, files]).replace(str(ROOT), "").encode())
    for file in (Path(__file__), CONFIGURATION, *files):
        key.update(hashlib.sha256(file.read_bytes()).digest())
    passed = cache / key.hexdigest()
    if passed.exists():
        return []
    done = subprocess.run([*TIDY, unit.file, "--", *unit.options()], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    findings = []
    if done.returncode != 0:
        report = unit.with_true_places(done.stdout)
        findings = FINDING.split(report)[1:] or [f"clang-tidy failed on {unit.file}\n{report}"]
    for source in unit.sources:
        findings += unused_using_declarations(source)
    if not findings:
        passed.touch()
    return findings


def main() -> int:
    build, cache = (Path(name).resolve() for name in sys.argv[1:3])
    named = {Path(name).resolve() for name in sys.argv[4:]}
    cache.mkdir(parents=True, exist_ok=True)
    # The other lines name the processor.
    version = subprocess.check_output([TIDY[0], "--version"], text=True).splitlines()[0]
    printed = set()  # every unit that includes a header reports its findings
    with ThreadPoolExecutor(int(sys.argv[3])) as pool:
        for findings in pool.map(lambda unit: findings_in(unit, named, cache, version),
                                 units_of(build, named)):
            for finding in findings:
                if (heading := finding.partition("\n")[0]) not in printed:
                    printed.add(heading)
                    print(finding.replace(f"{ROOT}/", ""), end="", flush=True)
    return int(bool(printed))


if __name__ == "__main__":
    sys.exit(main())
