"""What only a card can show: CUDA graphs, Inductor's code, and streams."""

import gc

import pytest
from samples import batch, cloud, torch_on
from torch_calls import CALLS, FIXED_SIZE, WAITING, assert_same, inputs_of, torch

import kernel_workbook as kwb

pytestmark = pytest.mark.filterwarnings("ignore:.*(runs instead|fill the stages)")


@pytest.fixture(autouse=True)
def card():
    torch_on("cuda").compiler.reset()


def on_card(array):
    return torch.from_numpy(array).cuda()


def capture(function, *inputs):
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        function(*inputs)
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = function(*inputs)
    return graph, results


def disturb_scratch():
    """Uses it, grows it and frees it."""
    for count in 300, 300_000:
        kwb.k_nearest(on_card(cloud(count)), on_card(cloud(count)), 2)
    kwb.release_memory()
    kwb.mean_dist2(on_card(cloud(500)))


@pytest.mark.parametrize("name", FIXED_SIZE)
def test_a_graph_answers_for_new_inputs_whatever_is_called_between(name):
    function, inputs = CALLS[name][0], inputs_of(name, "cuda")
    graph, results = capture(function, *inputs)
    for seed in 1, 0:
        disturb_scratch()
        for kept, new in zip(inputs, inputs_of(name, "cuda", seed), strict=True):
            kept.copy_(new)
        graph.replay()
        assert_same(results, function(*inputs))


def test_a_graph_of_large_calls_and_their_gradients():
    def step(points, queries):
        queries = queries.detach().requires_grad_()
        loss = kwb.k_nearest(points, queries, 16)[1].sum(-1) + kwb.nearest(points, queries)[1]
        loss = loss + kwb.mean_dist2(queries)
        return loss.detach(), *torch.autograd.grad(loss.sum(), queries)

    points, queries = on_card(cloud(400_000)), on_card(cloud(200_000, seed=1))
    graph, results = capture(step, points, queries)
    for seed in 2, 3:
        queries.copy_(on_card(cloud(200_000, seed)))
        graph.replay()
        assert_same(results, step(points, queries))


def test_a_graph_outlives_the_trees_of_an_index():
    trees, queries = kwb.Index(on_card(batch(2, 5000)), lengths=[9, 4000]), on_card(batch(2, 70, 1))
    expected = trees.k_nearest(queries, 12)
    graph, results = capture(lambda: trees.k_nearest(queries, 12))
    trees._built = None
    disturb_scratch()
    graph.replay()
    assert_same(results, expected)


def test_graphs_leave_no_memory_behind():
    points = on_card(cloud(1_000_000))

    def free_after(graphs):
        for _ in range(graphs):
            capture(kwb.mean_dist2, points)[0].replay()
            torch.cuda.synchronize()
        gc.collect()
        kwb.release_memory()
        torch.cuda.empty_cache()
        return torch.cuda.mem_get_info()[0]

    assert free_after(2) - free_after(30) < 200e6  # each needs tens of MB


@pytest.mark.filterwarnings("ignore:The CUDA Graph is empty")
@pytest.mark.parametrize("name", [*WAITING, "lengths"])
def test_what_cannot_be_captured_says_so_and_spoils_nothing(name):
    points = on_card(batch(2, 9))
    if name == "lengths":
        function, inputs = lambda: kwb.nearest(points, points, lengths=[1, 2]), ()
    else:
        function, inputs = CALLS[name][0], inputs_of(name, "cuda")
    expected, graph = function(*inputs), torch.cuda.CUDAGraph()
    refusal = pytest.raises((RuntimeError, ValueError), match=f"{name} (waits|must be on the card)")
    with torch.cuda.graph(graph), refusal:
        function(*inputs)
    assert_same(function(*inputs), expected)


@pytest.mark.parametrize("name", CALLS)
def test_inductor_with_graphs(name):
    function = CALLS[name][0]
    fast = torch.compile(function, fullgraph=True, mode="reduce-overhead")
    for seed in 0, 1, 0, 1:  # it warms up, records, and replays
        inputs = inputs_of(name, "cuda", seed)
        assert_same(fast(*inputs), function(*inputs))
        disturb_scratch()


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_inductor_trains_against_an_index(mode):
    trees = kwb.Index(on_card(cloud(3000)))

    def loss(queries):
        return trees.k_nearest(2 * queries, 4)[1].mean() + kwb.mean_dist2(queries).mean()

    fast = torch.compile(loss, fullgraph=True, mode=mode)
    for seed in range(1, 5):
        queries = on_card(cloud(500, seed)).requires_grad_()
        expected = torch.autograd.grad(loss(queries), queries)
        assert_same(torch.autograd.grad(fast(queries), queries), expected)


def test_an_index_is_searched_on_other_streams_at_once():
    source, queries = on_card(cloud(200_000)), on_card(cloud(20_000, seed=1))
    expected, points = kwb.k_nearest(source, queries, 8), torch.zeros_like(source)
    torch.cuda.synchronize()
    builder, *searchers = (torch.cuda.Stream() for _ in range(4))
    with torch.cuda.stream(builder):
        torch.cuda._sleep(200_000_000)
        trees = kwb.Index(points.copy_(source))
    found = []
    for stream in searchers:
        with torch.cuda.stream(stream):
            found.append(trees.k_nearest(queries, 8))
    del trees
    torch.cuda.synchronize()
    assert_same(found, [expected] * 3)


def test_lengths_on_the_card_are_clamped_and_not_waited_for():
    points, lengths = on_card(batch(2, 3)), torch.tensor([-5, 2**32 + 1], device="cuda")
    kwb.nearest(points, points, lengths=lengths)
    torch.cuda._sleep(400_000_000)
    index, _ = kwb.nearest(points, points, lengths=lengths)
    assert not torch.cuda.current_stream().query()
    assert index.tolist() == [[-1, -1, -1], [0, 1, 2]]


def test_a_radius_and_lengths_on_the_host_serve_points_on_the_card():
    points = on_card(batch(2, 30))
    found = kwb.radius_search(points, points, torch.tensor(0.25), lengths=torch.tensor([30, 4]))
    assert_same(found, kwb.radius_search(points, points, 0.25, lengths=[30, 4]))
