"""`neighbors` and `Finder`: the forms of input, and the errors."""

import gc
import inspect
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from oracle import SAMPLE, SAMPLE_TABLE

import hashmesh
from hashmesh import Finder, Mesh, neighbors

DTYPES = [order + kind + size for order in "<>" for kind in "iu" for size in "1248"]


def test_the_signature_is_the_published_one():
    expected = "(cells, dims=None, periodic=None, method='auto', device='host', threads=0)"
    assert str(inspect.signature(neighbors)) == expected


def layouts(cells):
    """Equal arrays that lie differently in memory."""
    yield cells
    yield np.asfortranarray(cells)
    yield cells[::-1, ::-1].copy()[::-1, ::-1]
    yield np.repeat(cells, 2, axis=0)[::2]
    yield np.tile(cells, 2)[:, : cells.shape[1]]
    yield np.frombuffer(b"?" + cells.tobytes(), cells.dtype, offset=1).reshape(cells.shape)


@pytest.mark.parametrize("dtype", [*DTYPES, "longlong", "ulonglong"])
def test_every_dtype_and_layout(dtype):
    solid = Mesh.fronts(2, 2, dim=3)
    for cells, table in [(SAMPLE, SAMPLE_TABLE), (solid.to_array(), solid.neighbors())]:
        for layout in layouts(np.array(cells, dtype)):
            assert_array_equal(neighbors(layout), table)


def test_many_cells_in_every_layout(large):
    table = neighbors(large, method="fill", threads=1)
    for layout in layouts(large.astype(np.int64)):
        assert_array_equal(neighbors(layout), table)
        assert_array_equal(Mesh(layout).to_array(), large)


def test_other_containers():
    array = np.array(SAMPLE)
    forms = [SAMPLE, tuple(SAMPLE), list(array), list(zip(*array.T)), memoryview(array)]
    for cells in [*forms, array.T.astype(object).T, np.ma.array(array), Mesh(SAMPLE)]:
        assert neighbors(cells).tolist() == SAMPLE_TABLE


def test_no_cells(device):
    assert neighbors(np.empty((0, 4), int), device=device).shape == (0, 6)
    assert neighbors([], device=device).shape == (0, 4)
    assert neighbors([], (2, 2, 2), device=device).shape == (0, 6)


def test_a_result_is_not_copied_and_outlives_later_calls():
    finder = Finder()
    table = finder.neighbors(SAMPLE)
    finder.neighbors(SAMPLE[::-1])
    del finder
    gc.collect()
    assert table.tolist() == SAMPLE_TABLE
    assert (table.dtype, table.flags.owndata, table.flags.writeable) == (np.uint32, False, True)


def test_scratch_serves_meshes_of_any_size_in_turn(device, large):
    finder, solid = Finder(device=device), Mesh.fronts(2, 2, dim=3).to_array()
    for cells in [SAMPLE, large, solid, large[::2], SAMPLE]:
        assert_array_equal(finder.neighbors(cells), neighbors(cells, method="tiles"))


@pytest.mark.parametrize("periodic", ["x", "X", ["x"], (True, False), np.array([True, False])])
def test_ways_to_make_x_periodic(periodic):
    assert neighbors(SAMPLE, periodic=periodic)[0].tolist() == [2, 1, 0, 0]


def test_ways_to_make_all_or_no_axes_periodic():
    for periodic in [True, "xy", "y, x"]:
        assert Mesh(SAMPLE, periodic=periodic).periodic == (True, True)
    for periodic in [False, None, "", []]:
        assert Mesh(SAMPLE, periodic=periodic).periodic == (False, False)


def test_dims_says_where_an_axis_wraps():
    assert neighbors(SAMPLE, np.array([3, 1]), "x")[0].tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize("method", ["kdtree", "seven", "corner/proth", "hlc1", "tiles"])
def test_methods(method):
    assert neighbors(SAMPLE, method=method).tolist() == SAMPLE_TABLE


def test_an_old_name_chooses_its_device(opencl):
    assert neighbors(SAMPLE, method="hg2").tolist() == SAMPLE_TABLE
    assert neighbors(SAMPLE, device="opencl:0").tolist() == SAMPLE_TABLE
    with pytest.raises(RuntimeError, match="there is no OpenCL device 99"):
        neighbors(SAMPLE, method="hg2", device="opencl:99")
    with pytest.raises(ValueError, match="runs only on the host"):
        neighbors(SAMPLE, method="kdtree", device=opencl)


@pytest.mark.parametrize(
    ("cells", "error", "message"),
    [
        (np.zeros((1, 3)), TypeError, "cells must hold integers, not float64"),
        (np.zeros((1, 3), bool), TypeError, "cells must hold integers, not bool"),
        (np.zeros((1, 3), "m8[s]"), TypeError, "cells must hold integers, not timedelta64"),
        ([(0, 0, 0), (1, 0.0, 0)], TypeError, "cells[1, 1] is 0.0, which is not an integer"),
        ([(0, 0, True)], TypeError, "cells[0, 2] is True"),
        ([(0, 0, np.True_)], TypeError, "True"),
        ([(0, "0", 0)], TypeError, "cells[0, 1] is '0'"),
        (None, TypeError, "cells is None"),
        ([(0, 0, 0), (1, 0)], ValueError, "the rows of cells differ in length"),
        ([(0, 0, 0), (0, -1, 0)], ValueError, "row 1: j is -1, which is out of range"),
        (np.array([(0, 0, -1)], "i1"), ValueError, "row 0: level is -1"),
        (np.array([(2**32, 0, 0)]), ValueError, "row 0: i is 4294967296"),
        (np.array([(0, 0, 2**64 - 1, 0)], "u8"), ValueError, f"row 0: k is {2**64 - 1}"),
        ([(2**64, 0, 0)], ValueError, f"row 0: i is {2**64}"),
        ([(2**96, 0, 0)], ValueError, f"row 0: i is {2**96}"),
        ([(2**200, 0, 0)], ValueError, "cells[0, 0] is out of range"),
        ([(2**31, 0, 0)], ValueError, "row 0: cell (2147483648, 0, level 0) is out of range"),
        ([(0, 0, 32)], ValueError, "row 0: level 32 is over the limit"),
        ([(0, 0, 0), (0, 0, 0)], ValueError, "rows 0 and 1 are duplicates"),
        ([(0, 0, 0), (0, 0, 1)], ValueError, "rows 0 and 1 overlap"),
        (np.zeros((3, 5), int), ValueError, "cells has shape (3, 5), but must be (N, 3)"),
        ((0, 0, 0), ValueError, "cells has shape (3,)"),
        (np.ma.masked_equal(SAMPLE, 3), ValueError, "cells has masked elements"),
        (np.broadcast_to(0, (2**50, 3)), MemoryError, "over the budget"),
    ],
)
def test_bad_cells(cells, error, message):
    for call in [neighbors, Mesh]:
        with pytest.raises(error, match=re.escape(message)):
            call(cells)


@pytest.mark.parametrize("order", "CF")
def test_the_first_bad_row_of_many_is_named(large, order):
    cells = large.astype(np.int64, order=order)
    cells[140_000, 0], cells[70_001, 0], cells[70_000, 2] = -1, -2, 2**40
    with pytest.raises(ValueError, match=f"row 70000: level is {2**40}"):
        neighbors(cells)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"dims": (1, 1)}, ValueError, "row 1: cell (2, 0, level 1) is out of range"),
        ({"dims": (2, 1, 1)}, ValueError, "the mesh is 2D, but dims is 2x1x1"),
        ({"dims": (2, 0)}, ValueError, "a 2x0 grid is not allowed"),
        ({"dims": (2, -1)}, ValueError, "dims[1] is -1"),
        ({"dims": (2.0, 1)}, TypeError, "dims[0] is 2.0"),
        ({"dims": 2}, ValueError, "must be 2 or 3 counts"),
        ({"periodic": (0, 1)}, TypeError, "periodic is (0, 1), but must be a bool"),
        ({"periodic": [True]}, ValueError, "the mesh is 2D, but periodic has 1 flags"),
        ({"periodic": "z"}, ValueError, "z cannot be periodic"),
        ({"periodic": "w"}, ValueError, 'unknown periodic axis "w"'),
        ({"method": "fast"}, ValueError, 'unknown method "fast"'),
        ({"method": "corner/fast"}, ValueError, 'unknown table kind "fast"'),
        ({"method": "hc", "device": "opencl"}, ValueError, "fixes another device"),
        ({"device": "gpu"}, ValueError, "opencl:N"),
        ({"threads": -1}, ValueError, "threads is -1"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=re.escape(message)):
        neighbors(SAMPLE, **arguments)


def test_refusals():
    with pytest.raises(ValueError, match="give dims"):
        neighbors(SAMPLE[1:], periodic="x")
    with pytest.raises(ValueError, match="seven takes only meshes without holes"):
        neighbors(SAMPLE[1:], method="seven")
    with pytest.raises(MemoryError, match="fill needs 32 bytes"):
        Finder("fill", memory_budget=31).neighbors(SAMPLE)
    with pytest.raises(ValueError, match="the load must be"):
        Finder("corner/proth", load=2)
    with pytest.raises(TypeError, match="a Mesh has its own dims"):
        hashmesh.neighbors(Mesh(SAMPLE), periodic="x")
