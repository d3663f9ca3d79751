"""`./kwb inspect FILE.cu`, as a student uses it."""

import json

import pytest

from kernel_workbook.inspect_file import BuildError, Toolchain, main, run_program

PROGRAM = """\
#include <string>
#include "fill.cuh"
__global__ void insist(int* data) { assert(data[0] == 2); }
__global__ void allocate(int** out) { *out = new int; }
__global__ void spin(int* flag) { while (*flag != 2) {} }
int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  int host[32], *device;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&device, sizeof host);
  fill<<<1, mode == "overrun" ? 33 : mode == "empty" ? 0 : 32, 0, stream>>>(device);
  if (mode == "assert") insist<<<1, 1>>>(device);
  if (mode == "new") allocate<<<1, 1>>>((int**)device);
  if (mode == "spin") spin<<<1, 1>>>(device);
  if (mode == "peek") host[0] = device[0];
  cudaMemcpy(host, device, sizeof host, cudaMemcpyKind(mode == "backwards" ? 1 : 2));
  while (mode == "hang") {}
  printf("%d\\n", host[31]);
  return mode == "fail" ? 3 : 0;
}
"""
HEADER = "__global__ void fill(int* data) {\n  data[threadIdx.x] = VALUE;\n}\n"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my work")
    (folder / "fill.cuh").write_text(HEADER)
    (folder / "main.cu").write_text(PROGRAM)
    return folder / "main.cu"


@pytest.fixture(scope="module")
def program(source):
    return Toolchain.load().build([source], source.parent, flags=["-DVALUE=7"])


def test_a_clean_program_is_counted(program):
    result = run_program(program)
    assert (result.status, result.stdout, result.hazards) == (0, "7\n", [])
    (kernel,) = result.report["kernels"]
    assert (kernel["name"], kernel["global_store_sectors"]) == ("fill", 4)
    (launch,) = result.report["launches"]
    assert (launch["stream"], launch["block"], launch["line"]) == (1, [32, 1, 1], 12)
    assert "2 |   data[threadIdx.x] = VALUE;" in result.text


@pytest.mark.parametrize(
    ("mode", "kind", "line"),
    [
        ("empty", "invalid_call", 12),
        ("assert", "failed_assertion", 3),
        ("new", "unsupported", 4),
        ("spin", "deadlock", 5),
        ("peek", "device_pointer", 16),
        ("backwards", "invalid_call", 17),
    ],
)
def test_what_a_card_would_not_run_is_a_hazard(program, mode, kind, line):
    hazards = run_program(program, [mode]).hazards
    assert [(hazard["kind"], hazard["line"]) for hazard in hazards] == [(kind, line)]


def test_a_timeout_ends_the_program(program):
    result = run_program(program, ["hang"], timeout=0.5)
    assert (result.timed_out, result.report) == (True, {})


def test_a_hazard_is_shown_saved_and_fails(source, monkeypatch, capfd):
    monkeypatch.chdir(source.parent)
    assert main(["main.cu", "-DVALUE=7", "--json", "out.json", "--", "overrun"]) == 1
    assert "fill.cuh:2: out_of_bounds in fill" in capfd.readouterr().out
    (hazard,) = json.loads((source.parent / "out.json").read_text())["hazards"]
    assert (hazard["file"], hazard["other_file"], hazard["other_line"]) == (
        "fill.cuh",
        "main.cu",
        12,
    )


def test_run_only_reports_the_programs_failure(source, capfd):
    assert main([str(source), "-DVALUE=8", "--run-only", "--", "fail"]) == 1
    assert capfd.readouterr() == ("8\n", "The program's own exit status was 3.\n")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("#include <cublas_v2.h>", "CPU backend: cublas_v2.h."),
        ("cudaTextureObject_t texture;", "CPU backend: cudaTextureObject_t."),
        ('__device__ void f() { asm volatile("bar.sync 0;"); }', "CPU backend: inline PTX."),
        ("#define SHARED __shared__\n", "bad.cu:1: error: the CPU backend needs `__shared__`"),
        ("\nvoid f() { k<<<1, 1>>; }", "bad.cu:2: error: `<<<` needs `>>>`"),
        ("__global__ void k() {}", "has no main()"),
    ],
)
def test_what_is_not_supported_is_named(tmp_path, text, named):
    (tmp_path / "bad.cu").write_text(text)
    with pytest.raises(BuildError) as error:
        Toolchain.load().build([tmp_path / "bad.cu"], tmp_path)
    assert named in str(error.value)


@pytest.mark.parametrize("option", [["absent.cu"], ["--seed", "-1"], ["--json", "SOURCE"]])
def test_bad_usage_is_refused_and_loses_nothing(source, option):
    with pytest.raises(SystemExit) as refusal:
        main([str(source), *(word.replace("SOURCE", str(source)) for word in option)])
    assert refusal.value.code == 2
    assert source.read_text() == PROGRAM


def test_a_copy_belongs_to_the_line_that_makes_it(tmp_path):
    (tmp_path / "copy.cu").write_text(
        "namespace { struct P { float x, y, z; }; }\n"
        "__device__ P at(const P* p, int n) {\n"
        "  return threadIdx.x < n ? p[threadIdx.x] : P{};\n"
        "}\n"
        "__global__ void k(P* p) { if (at(p, 32).x > 0) __trap(); }\n"
        "int main() { P* p; cudaMalloc(&p, 384); cudaMemset(p, 0, 384); k<<<1, 32>>>(p); }\n"
    )
    report = run_program(Toolchain.load().build([tmp_path / "copy.cu"], tmp_path)).report
    assert [line["line"] for line in report["kernels"][0]["lines"]] == [3]
