"""Batches, k neighbours and Index, against brute force."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import batch, cloud, lists_of

import kernel_workbook as kwb
from kernel_workbook.kernels import octree_operators

# On a lattice distances are exact, and tie.
POINTS, QUERIES = np.floor(8 * batch(3, 70)), np.floor(8 * batch(3, 9, seed=1))
LENGTHS, QUERY_LENGTHS = [70, 3, 0], [6, 9, 9]


def by_brute_force(k, radius=np.inf, lengths=LENGTHS, query_lengths=QUERY_LENGTHS):
    dist2 = ((QUERIES[:, :, None] - POINTS[:, None]) ** 2).sum(-1)
    dist2[dist2 > np.square(radius)[..., None]] = np.inf
    for sample, (length, asked) in enumerate(zip(lengths, query_lengths, strict=True)):
        dist2[sample, :, length:] = dist2[sample, asked:] = np.inf
    index = dist2.argsort(kind="stable")[..., :k]
    dist2 = np.take_along_axis(dist2, index, -1)
    return np.where(dist2 < np.inf, index, -1).astype("i4"), dist2


def found_by_brute_force(*arguments):
    index, _ = by_brute_force(*arguments)
    return [sorted(row[row >= 0]) for row in index.reshape(27, -1)]


@pytest.fixture(params=["function", "Index"])
def search(request, xp):
    """Searches POINTS, as a method of Index does, and returns NumPy arrays."""

    def run(name, *arguments, lengths=LENGTHS, query_lengths=QUERY_LENGTHS, **options):
        points, queries = xp.put(POINTS), xp.put(QUERIES)
        options["query_lengths"] = query_lengths
        if request.param == "Index":
            found = getattr(kwb.Index(points, lengths=lengths), name)(
                queries, *arguments, **options
            )
        else:
            found = getattr(kwb, name)(points, queries, *arguments, lengths=lengths, **options)
        return tuple(map(xp.get, found))

    return run


def assert_same(ours, expected):
    for our, their in zip(ours, expected, strict=True):
        np.testing.assert_array_equal(our, their, strict=True)


@pytest.mark.parametrize("k", [1, 5, 64])
def test_k_nearest_in_a_ragged_batch(search, k):
    assert_same(search("k_nearest", k), by_brute_force(k))


def test_k_nearest_in_one_cloud(xp):
    expected = [each[0] for each in by_brute_force(7, np.inf, [70] * 3, [9] * 3)]
    assert_same(map(xp.get, kwb.k_nearest(xp.put(POINTS[0]), xp.put(QUERIES[0]), 7)), expected)


def test_lengths_of_each_type(search, xp):
    for give in (
        tuple,
        np.int32,
        np.int64,
        *(lambda a, t=t: xp.put(t(a)) for t in (np.int32, np.int64)),
    ):
        found = search("k_nearest", 2, lengths=give(LENGTHS), query_lengths=give(QUERY_LENGTHS))
        assert_same(found, by_brute_force(2))


def test_nearest_in_a_ragged_batch(search):
    index, dist2 = (each[..., 0] for each in by_brute_force(1))
    assert_same(search("nearest"), (index, np.where(index < 0, np.float32("nan"), dist2)))


def test_radius_search_in_a_ragged_batch(search, xp):
    radii = np.arange(27, dtype="f4").reshape(3, 9) % 5
    no_axes = np.array(3, "f4")
    for radius, given in (3, 3), (3, np.array(3.0)), (3, xp.put(no_axes)), (radii, xp.put(radii)):
        assert lists_of(*search("radius_search", given)) == found_by_brute_force(70, radius)
    few = search("radius_search", 3, max_neighbours=2)
    assert lists_of(*few) == found_by_brute_force(2, 3)


def test_the_root_of_a_distance_finds_its_point(xp):
    points, queries = xp.put(cloud(300)), xp.put(cloud(200, seed=1))
    index, dist2 = map(xp.get, kwb.nearest(points, queries))
    found = kwb.radius_search(points, queries, xp.put(np.sqrt(dist2)))
    assert lists_of(*map(xp.get, found)) == [[each] for each in index]


@pytest.mark.parametrize(("samples", "count", "asked"), [(0, 4, 2), (2, 0, 2), (2, 4, 0)])
def test_empty_batches(xp, samples, count, asked):
    queries = xp.put(batch(samples, asked))
    trees = kwb.Index(xp.put(batch(samples, count)), lengths=[0] * samples)
    assert_same([xp.get(trees.k_nearest(queries, 3)[0])], [np.full((samples, asked, 3), -1, "i4")])
    assert xp.get(trees.radius_search(queries, 1)[0]).tolist() == [0] * (samples * asked + 1)


def test_an_index_owns_its_points_and_lengths(xp):
    points, lengths = xp.put(POINTS.copy()), xp.put(np.int32(LENGTHS))
    trees = kwb.Index(points, lengths=lengths)
    points[...], lengths[...] = 0, 1
    kwb.release_memory()
    for each in trees, pickle.loads(pickle.dumps(trees)):
        found = each.k_nearest(xp.put(QUERIES), 4, query_lengths=QUERY_LENGTHS)
        assert_same(map(xp.get, found), by_brute_force(4))


def test_an_index_builds_once_and_takes_its_trees_with_it(xp):
    gc.collect()
    before = len(octree_operators._built)
    trees, queries = kwb.Index(xp.put(cloud(50))), xp.put(cloud(50))
    trees._points[...] = 0  # only a search that builds again would see this
    for index, _ in trees.nearest(queries), trees.k_nearest(queries, 1):
        assert xp.get(index).ravel().tolist() == list(range(50))
    assert xp.get(trees.radius_search(queries, 0)[1]).tolist() == list(range(50))
    del trees
    assert len(octree_operators._built) == before


def test_threads_share_an_index(xp):
    trees, queries = kwb.Index(xp.put(POINTS), lengths=LENGTHS), xp.put(QUERIES)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(
            lambda k: trees.k_nearest(queries, k, query_lengths=QUERY_LENGTHS), range(1, 9)
        )
    for k, answers in enumerate(found, 1):
        assert_same(map(xp.get, answers), by_brute_force(k))


ONE = POINTS[0]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: kwb.k_nearest(ONE, ONE, 0), ValueError, "k must be from 1 to 64, not 0"),
        (lambda: kwb.k_nearest(ONE, ONE, 65), ValueError, "k must be from 1 to 64, not 65"),
        (lambda: kwb.k_nearest(ONE, ONE, 2.0), TypeError, "k must be a whole number"),
        (lambda: kwb.nearest(POINTS, ONE), ValueError, r"\[3, Q, 3\], not \[70, 3\]"),
        (lambda: kwb.nearest(ONE, POINTS), ValueError, r"queries must have shape \[Q, 3\]"),
        (lambda: kwb.nearest(POINTS, POINTS, approx=True), ValueError, "single cloud"),
        (lambda: kwb.nearest(ONE, ONE, lengths=[3]), ValueError, "needs a batch"),
        (lambda: kwb.nearest(POINTS, POINTS, lengths=3), TypeError, "for each cloud"),
        (lambda: kwb.nearest(POINTS, POINTS, lengths=[3]), ValueError, r"\[3\], not \[1\]"),
        (lambda: kwb.nearest(POINTS, POINTS, lengths=[1, 2, 0.5]), TypeError, "whole number"),
        (lambda: kwb.nearest(POINTS, POINTS, lengths=np.ones(3)), TypeError, "not float64"),
        (lambda: kwb.Index(POINTS, lengths=[0, 71, 0]), ValueError, "0 to 70, not 71"),
        (
            lambda: kwb.nearest(POINTS, QUERIES, query_lengths=np.int64([0, -1, 0])),
            ValueError,
            "query_lengths must be from 0 to 9, not -1",
        ),
        (lambda: kwb.radius_search(ONE, ONE, 1, max_neighbours=0), ValueError, "max_neighbours"),
        (lambda: kwb.radius_search(ONE, ONE, None), TypeError, "radius must be"),
        (lambda: kwb.radius_search(ONE, ONE, "1"), TypeError, "radius must be"),
        (lambda: kwb.radius_search(ONE, ONE, np.array(-1.0)), ValueError, "negative"),
        (lambda: kwb.Index(ONE.astype("f8")), TypeError, "float32, not float64"),
    ],
)
def test_a_bad_argument_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
