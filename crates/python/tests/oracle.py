"""Answers found by painting the finest grid, which shares nothing with the library."""

import numpy as np

SAMPLE = [(0, 0, 0), (2, 0, 1), (3, 0, 1), (2, 1, 1), (3, 1, 1)]
SAMPLE_TABLE = [[0, 1, 0, 0], [0, 2, 1, 3], [1, 2, 2, 4], [0, 4, 1, 3], [3, 4, 2, 4]]


def paint(mesh, level=None):
    """The row that covers each position at `level`, or -1."""
    level = mesh.max_level if level is None else level
    picture = np.full(np.array(mesh.dims) << level, -1)
    for row, (*coords, own_level) in enumerate(mesh.to_array().tolist()):
        width = 1 << (level - own_level)
        picture[tuple(slice(n * width, (n + 1) * width) for n in coords)] = row
    return picture


def faces(mesh):
    """Sorted rows of lower cell, axis and upper cell."""
    picture, found = paint(mesh), []
    widths = 1 << (mesh.max_level - mesh.to_array()[:, -1])
    for axis in range(mesh.dim):
        after, place = np.roll(picture, -1, axis), np.indices(picture.shape)[axis] + 1
        inside = mesh.periodic[axis] | (place < picture.shape[axis])
        meet = inside & (picture >= 0) & (after >= 0) & (place % widths[picture] == 0)
        found.append(np.column_stack([picture[meet], np.full(meet.sum(), axis), after[meet]]))
    return np.unique(np.concatenate(found), axis=0)


def contacts(mesh):
    """Sorted rows of cell, face and neighbour."""
    lower, axis, upper = faces(mesh).T
    both = [
        np.column_stack([lower, 2 * axis + 1, upper]),
        np.column_stack([upper, 2 * axis, lower]),
    ]
    return np.unique(np.concatenate(both), axis=0)


def ragged_cells(dims, seed):
    """Shuffled, unbalanced cells with holes."""
    rng, cells = np.random.default_rng(seed), []
    pending = [(*coords, 0) for coords in np.ndindex(*dims)]
    while pending:
        *coords, level = cell = pending.pop()
        if level < 3 and rng.random() < 0.4:
            children = np.ndindex(*[2] * len(dims))
            pending += [(*(2 * np.array(coords) + child), level + 1) for child in children]
        elif rng.random() < 0.9:
            cells.append(cell)
    return rng.permutation(cells)
