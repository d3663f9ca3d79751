"""The set-up's branches, on a pretended machine: every program that it could call is a script."""

import shutil
import subprocess

import pytest
from toy_book import write, write_program

from kernel_workbook.book import Book

REAL_TOOLS = "awk basename bash cat cksum cut dirname env flock grep mkdir nproc readlink realpath"
REAL_TOOLS += " rm sed sort touch timeout xargs ln echo"

PYTHON = """
case "$*" in
  *version_info*) echo "${PYTHON_VERSION:-3.11}" ;;
  "-m venv"*) mkdir -p "$3/bin" && ln -s "$0" "$3/bin/python" ;;
  *requirements.py*) echo numpy ;;
  *sys.exit*) exit "${MODULE_STATUS:-0}" ;;
esac"""
CMAKE = """
case $1 in
  --version) echo "cmake version ${CMAKE_VERSION:-3.25.1}" ;;
  -S) mkdir -p "$4"
      nvcc=$(command -v "${CUDACXX:-nvcc}" || echo NOTFOUND)
      echo "CMAKE_CUDA_COMPILER:FILEPATH=$nvcc" >"$4/CMakeCache.txt" ;;
  --build) exit "${BUILD_STATUS:-0}" ;;
esac"""


class Machine:
    def __init__(self, folder):
        self.bin, self.log, self.root = folder / "bin", folder / "log", folder / "the book"
        source = Book.find().root
        shutil.copytree(source / "common/scripts", self.root / "common/scripts")
        for name in ("kwb", "pyproject.toml"):
            shutil.copy(source / name, self.root)
        write(self.root / "chapters" / "01_toy" / "CMakeLists.txt", "")
        self.bin.mkdir()
        for tool in REAL_TOOLS.split():
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.add("id", 'echo "${USER_ID:-0}"')
        self.add("dpkg-query", '[[ " $MISSING " != *" $4 "* ]] && echo "install ok installed"')
        self.add("apt-get", 'exit "${APT_STATUS:-0}"')
        self.add("python3", PYTHON)
        self.add("cmake", CMAKE)
        self.add("ctest", "")
        self.vendor = write(folder / "origins" / "default", "Vendor: Debian\n")

    def add(self, name, script):
        write_program(self.bin / name, f'echo "{name} $*" >>"{self.log}"\n{script}')

    def kwb(self, *arguments, **variables):
        self.log.write_text("")
        hidden_toolkit = {"CUDA_HOME": str(self.root), "CUDACXX": str(self.bin / "nvcc")}
        variables["DPKG_ORIGINS_DIR"] = str(self.vendor.parent)
        variables["XDG_CACHE_HOME"] = str(self.root / "cache")
        done = subprocess.run(
            [self.root / "kwb", *arguments],
            env={"PATH": str(self.bin), **hidden_toolkit, **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        self.calls, self.said = self.log.read_text(), done.stderr
        return done.returncode


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    machine.add("nvidia-smi", "exit 9")
    return machine


def test_root_installs_just_what_is_missing_and_says_so(machine):
    assert machine.kwb("run", MISSING="libfmt-dev liblzf-dev") == 0
    assert "installing with apt: libfmt-dev liblzf-dev\n" in machine.said
    assert "--no-install-recommends libfmt-dev liblzf-dev\n" in machine.calls
    assert "kernel_workbook.commands.run" in machine.calls


def test_without_a_card_only_what_may_be_installed_gets_machine_code(machine):
    assert machine.kwb("build") == 0
    assert "-DKWB_CUDA=CARD" in machine.calls
    assert "--target kwb-toy" in machine.calls
    assert machine.kwb("build", "all") == 0
    assert "-DKWB_CUDA=AUTO" in machine.calls


def test_a_second_run_installs_and_configures_nothing(machine):
    machine.kwb("run")
    assert machine.kwb("run") == 0
    assert machine.said == ""
    assert not [word for word in ("apt-get", "pip", "cmake -S") if word in machine.calls]


def test_new_requirements_are_installed(machine):
    machine.kwb("build")
    write(machine.root / "pyproject.toml", "changed")
    machine.kwb("build")
    assert "pip install" in machine.calls


@pytest.mark.parametrize("has_sudo_that_refuses", [False, True])
def test_without_root_it_names_what_to_install(machine, has_sudo_that_refuses):
    if has_sudo_that_refuses:
        machine.add("sudo", "exit 1")
    assert machine.kwb("test", MISSING="libfmt-dev", USER_ID="1000") == 2
    assert "apt-get install libfmt-dev\n" in machine.said
    assert "apt-get" not in machine.calls


def test_sudo_is_used_where_it_works(machine):
    machine.add("sudo", "")
    assert machine.kwb("build", MISSING="libfmt-dev", USER_ID="1000") == 0
    assert "sudo env DEBIAN_FRONTEND=noninteractive apt-get" in machine.calls


def test_the_tests_bring_their_browser(machine):
    assert machine.kwb("test") == 0
    assert "--no-install-recommends chromium\n" in machine.calls
    machine.add("chromium", "")
    assert machine.kwb("test") == 0
    assert "apt-get" not in machine.calls


@pytest.mark.parametrize(("vendor", "user"), [("Ubuntu", "0"), ("Debian", "1000")])
def test_the_tests_go_on_where_no_browser_can_be_installed(machine, vendor, user):
    write(machine.vendor, f"Vendor: {vendor}\nParent: Debian\n")
    assert machine.kwb("test", USER_ID=user) == 0
    assert "will not be tested in a browser" in machine.said
    assert "apt-get" not in machine.calls
    assert machine.calls.splitlines()[-1].startswith("ctest ")


def test_without_root_nothing_is_asked_if_nothing_is_missing(machine):
    machine.add("chromium", "")
    assert machine.kwb("test", "-R", "toy", USER_ID="1000") == 0
    assert machine.calls.splitlines()[-1].startswith("ctest ")
    assert machine.calls.endswith(" -R toy\n")


def test_laszip_comes_from_apt_where_that_has_it(machine):
    machine.add("apt-cache", "echo 'Package: liblaszip-dev'")
    machine.add("micromamba", "")
    assert machine.kwb("build", MISSING="liblaszip-dev") == 0
    assert "--no-install-recommends liblaszip-dev\n" in machine.calls
    assert "micromamba" not in machine.calls


def test_laszip_comes_from_micromamba_once_that_is_there_and_the_build_follows(machine):
    assert machine.kwb("run", MISSING="liblaszip-dev") == 0
    machine.add("micromamba", 'mkdir -p "$5/lib" && touch "$5/lib/liblaszip.so"')
    assert machine.kwb("setup", MISSING="liblaszip-dev") == 0
    assert "cache/kernel-workbook/laszip --no-deps" in machine.calls
    assert machine.kwb("test", MISSING="liblaszip-dev") == 0
    assert "micromamba" not in machine.calls
    shutil.rmtree(machine.root / "cache")
    machine.add("micromamba", "exit 1")
    assert machine.kwb("run", MISSING="liblaszip-dev") == 0
    assert "cmake -S" in machine.calls


@pytest.mark.parametrize("cause", [{"APT_STATUS": "100"}, {"USER_ID": "1000"}])
def test_a_failure_to_get_laszip_stops_nothing_and_is_not_repeated(machine, cause):
    machine.add("apt-cache", "echo 'Package: liblaszip-dev'")
    machine.add("micromamba", "exit 1")
    assert machine.kwb("run", MISSING="liblaszip-dev", **cause) == 0
    assert "going on without LASzip" in machine.said
    assert machine.kwb("run", MISSING="liblaszip-dev", **cause) == 0
    assert machine.said == ""


def test_pytorch_is_installed_only_when_asked_for_and_then_once(machine):
    machine.add("python3", '[[ $* != *"import torch" ]] || exit 1' + PYTHON)
    assert machine.kwb("test", KWB_TEST_TORCH="1") == 2
    assert "needs micromamba" in machine.said
    machine.add("micromamba", 'mkdir -p "$5/bin" && ln -s "$(command -v torch)" "$5/bin/python"')
    machine.add("torch", "")
    for asked, installs in ("", False), ("1", True), ("1", False):
        assert machine.kwb("test", KWB_TEST_TORCH=asked) == 0
        assert ("python=3.11 pytorch" in machine.calls) == installs


def test_a_gpu_without_nvcc_goes_on_with_the_cpu_until_nvcc_appears(machine):
    machine.add("nvidia-smi", "echo 'GPU 0: Tesla T4'")
    assert machine.kwb("run") == 0
    assert "no usable nvcc" in machine.said
    assert "cuda-downloads" in machine.said
    assert "apt-get" not in machine.calls
    assert "kernel_workbook.commands.run" in machine.calls

    machine.add("nvcc", "")
    assert machine.kwb("run") == 0
    assert "cmake -S" in machine.calls
    assert "no usable nvcc" not in machine.said


def test_measure_writes_a_card_once_and_only_when_the_program_succeeds(machine):
    machine.add("nvidia-smi", "echo 'GPU 0: RTX 4070'")
    machine.add("nvcc", "")
    program = machine.root / "build/measure"
    card = write(machine.root / "common/simulator/cards/RTX4070.card", "limits only\n")
    write_program(program, "echo half; exit 1")
    assert machine.kwb("measure", "rtx4070") != 0
    assert card.read_text() == "limits only\n"

    write_program(program, "echo 'is_measured = true'")
    assert machine.kwb("measure", "rtx4070") == 0
    assert card.read_text() == "is_measured = true\n"
    assert machine.kwb("measure", "rtx4070") == 2
    assert "is measured already" in machine.said


def test_no_gpu_no_talk_of_nvcc(machine):
    machine.kwb("run")
    assert "usable nvcc" not in machine.said


def test_an_old_cmake_is_replaced_from_pip(machine):
    assert machine.kwb("build", CMAKE_VERSION="3.22.1") == 0
    assert "cmake>=3.25" in machine.calls


def test_without_apt_it_lists_the_libraries_and_goes_on(machine):
    (machine.bin / "apt-get").unlink()
    assert machine.kwb("build") == 0
    assert "libbenchmark-dev" in machine.said


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["fly"], {}, "no command 'fly'"),
        (["run", "knm"], {}, "no chapter 'knm'; the chapters are: toy"),
        (["record"], {}, "needs an NVIDIA GPU"),
        (["measure", "RTX4070"], {}, "needs an NVIDIA GPU"),
        (["measure", "../x"], {}, "a name of letters and digits"),
        (["build", "--fast"], {}, "not '--fast'"),
        (["build"], {"PYTHON_VERSION": "3.9"}, "Python 3.10 or later"),
        (["build"], {"MISSING": "libfmt-dev", "APT_STATUS": "100"}, "could not install: libfmt"),
        (["test"], {"BUILD_STATUS": "1"}, "the build failed"),
    ],
)
def test_failures_are_explained(machine, arguments, variables, message):
    assert machine.kwb(*arguments, **variables) == 2
    assert message in machine.said
    assert "\nctest" not in machine.calls


def test_a_module_gets_its_arguments_and_gives_the_exit_status(machine):
    assert machine.kwb("grade", "a b", MODULE_STATUS="1") == 1
    assert "kernel_workbook.labs.cli" in machine.calls
    assert machine.calls.endswith(" grade a b\n")


def test_help_sets_nothing_up(machine):
    assert machine.kwb("run", "--help") == 0
    assert machine.calls == ""
