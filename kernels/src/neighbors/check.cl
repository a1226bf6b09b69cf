// Finds duplicates, overlaps and imbalance. A group counts in local memory and then reports once.

INLINE void reset_counters(local uint *counters, uint count) {
    for (uint n = get_local_id(0); n < count; n += get_local_size(0)) counters[n] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void add_counters(global uint *totals, local const uint *counters, uint count) {
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint n = get_local_id(0); n < count; n += get_local_size(0)) {
        if (counters[n]) atomic_add(totals + n, counters[n]);
    }
}

kernel void count_tiles(global const Key *keys, uint entries, global uint *totals) {
    local uint count;
    reset_counters(&count, 1);
    if (get_global_id(0) < entries && keys[get_global_id(0)] != UNUSED) atomic_inc(&count);
    add_counters(totals + HASHED_TILES, &count, 1);
}

// A hashed tile exists only if it has a cell, and lies within one position of each level a tile's
// width above it. That cell tests those positions, so the walk ends just short of them.
INLINE bool overlaps(TILES_PARAMS, Cell cell) {
    uint farthest = cell.level;
    for (uint jump = 1; jump <= farthest; jump++) {
        Cell above = ancestor(cell, jump);
        uint tile = find_tile(TILES_ARGS, above);
        if (row_in(TILES_ARGS, tile, above) != NONE) return true;
        if (tile != NONE && above.level >= shape.dense_levels) farthest = min(farthest, jump + TILE_SHIFT - 1);
    }
    return false;
}

// The first row two or more levels coarser across a face of `cell`, or with `diagonal` across an
// edge or corner. Such a cell can only lie away from the siblings.
INLINE uint far_coarser(Mesh mesh, TILES_PARAMS, Cell cell, bool diagonal) {
    uint first = NONE;
    _Pragma("unroll") for (uint axes = 1; axes < 1 << DIM; axes++) {
        if (((axes & (axes - 1)) != 0) != diagonal) continue;
        Direction direction;
        FOR_AXES(axis) direction.steps[axis] = !(axes >> axis & 1) ? 0 : cell.coords[axis] % 2 ? 1 : -1;
        first = min(first, uplink(mesh, TILES_ARGS, cell, direction, 2));
    }
    return first;
}

// Does nothing if the build was crowded or made over `most_tiles`, since probing might then not end.
kernel void check_cells(MESH_PARAMS, TILES_PARAMS, uint most_tiles, global uint *totals) {
    local uint counters[COUNTERS];
    reset_counters(counters, COUNTERS);
    uint cells = !totals[CROWDED] && totals[HASHED_TILES] <= most_tiles ? mesh.cells : 0, changes = 0, opened = 0;
    for (ulong row = get_global_id(0); row < cells; row += get_global_size(0)) {
        Cell cell = cell_in(MESH_ARGS, row);
        atomic_inc(counters + cell.level);
        if (row_of(TILES_ARGS, cell) != row || overlaps(TILES_ARGS, cell)) atomic_inc(counters + FAULTS);
        if (far_coarser(mesh, TILES_ARGS, cell, false) != NONE) atomic_inc(counters + JUMPS);
        changes += key_of(shape, cell_in(MESH_ARGS, row - (row > 0))) != key_of(shape, cell);
        opened += cell.level - shared_levels(MESH_ARGS, row, cell);
    }
    atomic_add(counters + TILE_CHANGES, changes);
    atomic_add(counters + OPENED, opened);
    add_counters(totals, counters, COUNTERS);
}

// `imbalance` holds a count of cells, the first of them, and the cell that it is too fine for.
kernel void count_imbalance(MESH_PARAMS, TILES_PARAMS, uint diagonal, global uint *imbalance) {
    OWN_CELL(row, cell);
    if (far_coarser(mesh, TILES_ARGS, cell, diagonal) == NONE) return;
    atomic_inc(imbalance);
    atomic_min(imbalance + 1, row);
}

kernel void name_imbalance(MESH_PARAMS, TILES_PARAMS, uint diagonal, global uint *imbalance) {
    if (get_global_id(0) > 0 || imbalance[1] == NONE) return;
    imbalance[2] = far_coarser(mesh, TILES_ARGS, cell_in(MESH_ARGS, imbalance[1]), diagonal);
}
