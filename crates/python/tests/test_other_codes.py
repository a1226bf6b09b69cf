"""Answers from discretize, and from the codes whose meshes are in HASHMESH_MESHES."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from hashmesh import Mesh, neighbors

FOLDER = os.environ.get("HASHMESH_MESHES")
ANSWERS = sorted(Path(FOLDER).glob("*.faces.csv.gz")) if FOLDER else []
NO_MESHES = pytest.param(None, marks=pytest.mark.skip("HASHMESH_MESHES names no meshes"))


@pytest.mark.parametrize("shape", [(64, 64), (128, 32), (16, 16, 16), (32, 8, 16)], ids=str)
def test_discretize(shape):
    discretize, dim = pytest.importorskip("discretize"), len(shape)
    tree = discretize.TreeMesh(shape, origin=(-1, 2, 3)[:dim], diagonal_balance=False)
    points = tree.origin + np.random.default_rng(1).random((500, dim))
    tree.insert_cells(points[:6], np.full(6, tree.max_level))
    dims = np.array(shape) // min(shape)
    mesh = Mesh.from_centres(tree.cell_centers, tree.h_gridded, dims, None, tree.origin, 1 / dims)

    table, adjacency = neighbors(mesh.to_array()), mesh.adjacency()
    for row, cell in enumerate(tree):
        for face, theirs in enumerate(cell.neighbors):
            touching = [other for other in np.atleast_1d(theirs).tolist() if other >= 0]
            assert adjacency.neighbors(row, face).tolist() == sorted(touching)
            assert table[row, face] == [*touching, row][0]
    assert_array_equal(mesh.locate(points), tree.point2index(points))


def load(path):
    return np.loadtxt(path, np.int64, delimiter=",", skiprows=1)


@pytest.mark.parametrize("name", [path.name.split(".")[0] for path in ANSWERS] or [NO_MESHES])
def test_reference_meshes(name, device):
    stem, tomllib = Path(FOLDER) / name, pytest.importorskip("tomllib")
    facts = tomllib.loads(stem.with_suffix(".toml").read_text())
    grid, contacts = (facts["dims"], facts["periodic"]), load(f"{stem}.faces.csv.gz")
    mesh = Mesh.read(f"{stem}.csv.gz", *grid)
    assert_array_equal(mesh.adjacency().to_array(), contacts)
    assert (mesh.report().face_imbalance is None) == facts["balanced"]

    table = neighbors(load(f"{stem}.csv.gz"), *grid, device=device)
    cell, face, neighbor = contacts.T
    right = table == np.arange(len(table))[:, None]
    right[cell, face] = False
    np.logical_or.at(right, (cell, face), table[cell, face] == neighbor)
    assert right.all()
    if Path(f"{stem}.neigh.csv.gz").exists():
        assert_array_equal(table, load(f"{stem}.neigh.csv.gz"))
