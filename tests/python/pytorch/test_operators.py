"""Every function is a custom operator, which each of PyTorch's tracers can follow."""

import inspect
import io
import os
import pickle
import subprocess
import sys
from multiprocessing.reduction import ForkingPickler

import pytest
from samples import GRID, batch, cloud, frustum
from torch_calls import CALLS, assert_same, inputs_of, torch

import kernel_workbook as kwb

pytestmark = [
    pytest.mark.skipif(torch.__version__ < "2.9", reason="needs PyTorch 2.9"),
    pytest.mark.filterwarnings("ignore:.*(runs instead|fill the stages)"),
]


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def compiled(function, **options):
    return torch.compile(function, fullgraph=True, backend="aot_eager", **options)


TRACERS = {
    "compile": lambda function, inputs: compiled(function),
    "export": lambda function, inputs: torch.export.export(Module(function), inputs).module(),
    "trace": lambda function, inputs: torch.jit.trace(Module(function), inputs, check_trace=False),
}


def operators_in(name, device):
    """Each with its arguments, as the call passes them."""
    seen = []

    class Recorder(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), options=None):
            if operator.namespace == "kernel_workbook":
                seen.append((operator, arguments))
            return operator(*arguments, **options or {})

    with Recorder():
        CALLS[name][0](*inputs_of(name, device))
    return seen


def test_the_calls_reach_every_operator_and_function():
    reached = {operator.name() for name in CALLS for operator, _ in operators_in(name, "cpu")}
    defined = {name for name in torch._C._dispatch_get_all_op_names() if "kernel_workbook" in name}
    assert {name for name in defined - reached if "mine" not in name} == {
        "kernel_workbook::no_gradient"
    }
    others = {"PreparedVoxels", "compat", "default_backend", "release_memory", "variants"}
    assert set(kwb.__all__) - others <= set(CALLS)


@pytest.mark.parametrize("name", CALLS)
def test_opcheck(name, device):
    has_gradient = name not in ("rms_norm", "add_rms_norm", "linear", "voxel_pool_backward")

    def leaf(value):
        is_float = isinstance(value, torch.Tensor) and value.is_floating_point()
        return value.detach().requires_grad_(has_gradient) if is_float else value

    for operator, arguments in operators_in(name, device):
        results = torch.library.opcheck(operator, tuple(map(leaf, arguments)))
        assert set(results.values()) == {"SUCCESS"}


@pytest.mark.parametrize("tracer", TRACERS)
@pytest.mark.parametrize("name", CALLS)
def test_a_traced_call_answers_for_other_inputs(name, tracer, device):
    function, first, other = CALLS[name][0], inputs_of(name, device), inputs_of(name, device, 1)
    traced = TRACERS[tracer](function, first)
    for inputs in first, other:
        assert_same(traced(*inputs), function(*inputs))


@pytest.mark.parametrize("tracer", TRACERS)
def test_an_index_and_a_rig_that_were_prepared_before(tracer, device):
    voxels, depth, context = (torch.from_numpy(each).to(device) for each in frustum())
    points = torch.from_numpy(cloud(30)).to(device)
    trees, rig = kwb.Index(points), kwb.prepare_voxels(voxels, grid=GRID)

    def function(queries, depth):
        return *trees.k_nearest(queries, 2), kwb.voxel_pool(rig, depth=depth, context=context)

    traced = TRACERS[tracer](function, (points, depth))
    expected = function(points / 2, depth / 2)
    assert_same(traced(points / 2, depth / 2), expected)


def test_an_index_that_is_sent_to_a_process_keeps_its_trees():
    trees = kwb.Index(torch.from_numpy(cloud(30)))
    expected = trees.nearest(torch.eye(3))
    received = pickle.loads(ForkingPickler.dumps(trees))
    assert trees._points.is_shared()  # its own tensor went, which lives until a child has started
    trees._points += 100  # which only new trees would see
    for each in trees, received:
        assert_same(each.nearest(torch.eye(3)), expected)


def test_a_cloud_at_the_old_address_of_an_index_is_searched_itself():
    trees = kwb.Index(torch.from_numpy(cloud(30)))
    other = trees._points.detach()
    trees._points.data = other.clone()  # as Module.to() moves a traced constant
    other += 100
    assert kwb.nearest(other, torch.eye(3))[1].min() > 100


def test_an_index_of_fake_tensors():
    with torch._subclasses.FakeTensorMode():
        assert kwb.Index(torch.rand(9, 3)).k_nearest(torch.rand(4, 3), 2)[0].shape == (4, 2)


def test_one_graph_serves_all_sizes_and_lengths(device):
    def function(points, lengths):
        kept = points[0][points[0, :, 0] > 0.3]  # of a size that only the data knows
        return *kwb.k_nearest(points, points, 3, lengths=lengths), kwb.nearest(kept, kept + 1)[1]

    traced = compiled(function, dynamic=True)
    with torch._dynamo.config.patch(error_on_recompile=True):
        for count in 11, 14, 19:
            points, lengths = torch.from_numpy(batch(2, count)).to(device), [count - 2, count - 7]
            assert_same(traced(points, lengths), function(points, lengths))


def test_an_exported_program_is_saved_and_loaded():
    function, inputs, file = CALLS["k_nearest"][0], inputs_of("k_nearest", "cpu"), io.BytesIO()
    torch.export.save(torch.export.export(Module(function), inputs), file)
    file.seek(0)
    assert_same(torch.export.load(file).module()(*inputs), function(*inputs))


FIRST_CALL = """
import importlib.util, {first}
importlib.util.find_spec("torch")
import torch, kernel_workbook as kwb
points = torch.eye(3)
assert hasattr(torch.ops.kernel_workbook, "find_clusters")
options = dict(fullgraph=True, backend="eager")
print(torch.compile(lambda x: kwb.nearest(x, x)[0], **options)(points).tolist())
trees = kwb.Index(points)
torch.compile(lambda x: trees.nearest(x), **options)(points)
"""


@pytest.mark.parametrize("first", ["torch", "kernel_workbook"])
def test_either_order_of_imports_and_a_first_call_that_is_compiled(first):
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", FIRST_CALL.format(first=first)]
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert (done.returncode, done.stdout) == (0, "[0, 1, 2]\n"), done.stderr
    assert "leaked" not in done.stderr


def test_a_readers_copy_of_a_function_does_not_replace_it():
    copy = {"__name__": "kernel_workbook.kernels.mine", "__package__": "kernel_workbook.kernels"}
    source = inspect.getsource(inspect.getmodule(kwb.mean_dist2))
    exec(source.replace('"N", 3', '"N", 4'), copy)
    assert kwb.mean_dist2(torch.eye(3)).tolist() == [2, 2, 2]
    with pytest.raises(ValueError, match=r"\[N, 4\]"):
        copy["mean_dist2"](torch.eye(3))


def test_errors_and_warnings_are_those_of_other_arrays():
    points = torch.from_numpy(cloud(9))
    for call, error, message in [
        (lambda: kwb.mean_dist2(points.double()), TypeError, "float32, not float64"),
        (lambda: kwb.mean_dist2(points.T), ValueError, r"\[N, 3\], not \[3, 9\]"),
        (lambda: kwb.mean_dist2(points, variant=3), ValueError, "no variant 3"),
        (lambda: kwb.mean_dist2(points, backend=None), ValueError, "backend must be"),
        (lambda: kwb.nearest(points, cloud(9)), ValueError, "queries is a numpy array"),
        (lambda: kwb.nearest(points, points.to("meta")), ValueError, "queries is on meta"),
        (lambda: kwb.nearest(points, None), TypeError, "queries must be"),
        (lambda: kwb.radius_search(points, points, -1), ValueError, "negative"),
        (lambda: kwb.Index(points[None], lengths=torch.tensor([10])), ValueError, "not 10"),
    ]:
        with pytest.raises(error, match=message):
            call()
    with pytest.warns(RuntimeWarning, match="baseline is unsafe") as caught:
        kwb.nearest(points, points, variant="baseline")
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("ignore:.*MaskedTensor")
def test_a_masked_tensor_is_refused():
    points = torch.from_numpy(cloud(9))
    with pytest.raises(TypeError, match="MaskedTensor"):
        kwb.mean_dist2(torch.masked.masked_tensor(points, points > 0.5))
