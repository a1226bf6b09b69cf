"""`Table`, against a dict."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from hashmesh import Table

WIDTHS = [("u4", "u4"), ("u4", "u8"), ("u8", "u4"), ("u8", "u8")]


def as_dict(table):
    return dict(zip(*(array.tolist() for array in table.items()), strict=True))


@pytest.mark.parametrize("dtypes", WIDTHS, ids=str)
@pytest.mark.parametrize("kind", Table.kinds())
def test_a_growing_table_agrees_with_a_dict(kind, dtypes):
    rng, table, model = np.random.default_rng(1), Table(0, kind, *dtypes, key_range=900), {}
    for size in range(0, 200, 10):
        keys, values, gone = rng.integers(900, size=(3, size))
        replace, before = size % 20 == 0, len(model)
        for key, value in zip(keys.tolist(), values.tolist(), strict=True):
            model[key] = value if replace else model.get(key, value)
        assert table.insert(keys, values, replace=replace) == len(model) - before
        assert table.remove(gone) == sum(model.pop(key, None) is not None for key in gone.tolist())
    assert table.get(range(1000), 999).tolist() == [model.get(key, 999) for key in range(1000)]
    assert table.contains(range(1000)).tolist() == [key in model for key in range(1000)]
    copy = pickle.loads(pickle.dumps(table))
    table.clear()
    assert (as_dict(copy), len(copy), len(table)) == (model, len(model), 0)
    assert (copy.kind, *(array.dtype for array in copy.items())) == (table.kind, *dtypes)


def test_extreme_keys_and_values_are_ordinary():
    table, top = Table(), 2**64 - 1
    table.insert([0, top, top - 1], [top, 0, 1])
    assert table.get([top - 1, 0, top]).tolist() == [1, top, 0]
    with pytest.raises(KeyError, match="7"):
        table.get([0, 7])


def test_results_have_the_shape_of_the_keys():
    table, keys = Table(), np.arange(300_000).reshape(3, -1).T
    table.insert(keys, (2 * keys).astype(">i4", order="C"))
    assert_array_equal(table.get(keys[::-1]), 2 * keys[::-1])
    assert (table.get(4).shape, table.get(4), table.contains(4)) == ((), 8, True)
    keys[90_000, 1] = keys[99_000, 0] = -5
    with pytest.raises(ValueError, match=r"keys\[90000, 1\] is -5"):
        table.get(keys)


def test_bad_batches_store_nothing():
    table = Table(key_dtype=np.uint32)
    with pytest.raises(ValueError, match=r"keys\[1\] is 4294967296, .* range for uint32"):
        table.insert([1, 2**32], [1, 2])
    with pytest.raises(ValueError, match=r"values\[0\] is -1"):
        table.insert([1], np.array([-1]))
    with pytest.raises(ValueError, match=r"keys has shape \(2,\), but values \(1,\)"):
        table.insert([1, 2], [1])
    with pytest.raises(TypeError, match="keys must hold integers"):
        table.insert(np.ones(1), [1])
    assert len(table) == 0


def test_bad_tables():
    with pytest.raises(TypeError, match="must be uint32 or uint64"):
        Table(key_dtype=int)
    with pytest.raises(ValueError, match="needs a key range"):
        Table(kind="perfect")
    with pytest.raises(MemoryError):
        Table(2**50)
