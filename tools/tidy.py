"""Runs clang-tidy on C++ files, and on CUDA files as the CPU backend compiles them."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_SEARCH_FLAGS = ("-I", "-D", "-isystem")


class Tidy:
    def __init__(self, program: Path, root: Path, build_dir: Path) -> None:
        self.program, self.root, self.build_dir = program, root, build_dir
        self.translator = build_dir / "libexec" / "kwb" / "kwb-translate"
        entries = json.loads((build_dir / "compile_commands.json").read_bytes())
        self.commands = {Path(entry["file"]): entry["command"] for entry in entries}

    def check(self, files: list[Path]) -> bool:
        if any(path.suffix == ".cu" for path in files):
            build = ["cmake", "--build", str(self.build_dir), "--target", "kwb_translate"]
            subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
        shown: set[str] = set()  # a finding in a header comes once for each file that includes it
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            for report in pool.map(self._report_on, files):
                for finding in re.split(r"^(?=\S+: (?:fatal )?error: )", report, flags=re.M):
                    if finding and finding not in shown:
                        shown.add(finding)
                        print(finding, end="", flush=True)
        return not shown

    def _report_on(self, path: Path) -> str:
        if path.suffix != ".cu":
            return self._run(path, self._flags(self.commands.get(path, "")))
        with tempfile.TemporaryDirectory() as temporary:
            # Under common/, so that .clang-tidy's filter takes in the translated headers too.
            copy = Path(temporary) / "common" / f"{path.name}.cpp"
            failure = _failure([str(self.translator), str(path), str(copy), f"-I{self.root}"])
            report = failure or self._run(copy, [*self._flags(""), f"-I{path.parent}"])
            return re.sub(rf"({re.escape(temporary)}[^:]+):(\d+)", _place_in_source, report)

    def _flags(self, command: str) -> list[str]:
        """The build's include paths and macros: its other flags are for g++."""
        words = shlex.split(command.replace("-isystem ", "-isystem"))
        stand_ins = self.root / "common" / "cpu" / "include"
        own = [word for word in words if word.startswith(_SEARCH_FLAGS)]
        roots = [f"-I{self.root}", f"-I{self.build_dir / 'include'}"]
        return ["-std=c++20", "-w", *roots, *own, f"-isystem{stand_ins}"]

    def _run(self, path: Path, flags: list[str]) -> str:
        config = f"--config-file={self.root / '.clang-tidy'}"
        return _failure([str(self.program), "--quiet", config, str(path), "--", *flags])


def _failure(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return (done.stdout or done.stderr or f"{command[0]} crashed\n") if done.returncode else ""


def _place_in_source(match: re.Match[str]) -> str:
    """clang-tidy ignores the #line with which a translated file names its source."""
    lines = Path(match[1]).read_text(encoding="utf-8").splitlines()
    for number, line in enumerate(lines, start=1):
        if source := re.fullmatch(r'#line 1 "(.*)"', line):
            return f"{source[1]}:{int(match[2]) - number}"
    return match[0]
