// Which finest positions each classic pattern writes and reads. The twin of `patterns.rs`.

typedef struct {
    uint corner[DIM];
    uint size;
} Square;

INLINE Square square_of(Mesh mesh, Cell cell) {
    Square square;
    FOR_AXES(axis) square.corner[axis] = cell.coords[axis] << (mesh.max_level - cell.level);
    square.size = 1u << (mesh.max_level - cell.level);
    return square;
}

// The key of the position that lies (x, y, z) from the corner.
INLINE ulong key_in(Mesh mesh, Square square, uint x, uint y, uint z) {
    ulong line = square.corner[1] + y;
#if DIM == 3
    line += (ulong)(square.corner[2] + z) * (mesh.dims[1] << mesh.max_level);
#endif
    return line * (mesh.dims[0] << mesh.max_level) + (square.corner[0] + x);
}

// The key of the position across `face` from the corner, `depth` positions away if the face is a
// lower one. At a wall it is the corner's own key, which finds the cell itself.
INLINE ulong across(Mesh mesh, Square square, uint face, uint depth) {
    uint axis = face / 2, own = square.corner[axis], extent = mesh.dims[axis] << mesh.max_level;
    uint next = face % 2 ? own + square.size : own - depth;
    uint wrapped = face % 2 ? 0 : extent - depth;
    square.corner[axis] = next < extent ? next : mesh.periodic >> axis & 1 ? wrapped : own;
    return key_in(mesh, square, 0, 0, 0);
}

INLINE void write_box(Mesh mesh, TABLE_PARAMS, Square square, uint row, bool hollow) {
    uint last = square.size - 1;
    for (uint z = 0; z <= (DIM == 3 ? last : 0); z++) {
        for (uint y = 0; y <= last; y++) {
            bool on_surface = y == 0 || y == last;
#if DIM == 3
            on_surface |= z == 0 || z == last;
#endif
            uint stride = hollow && !on_surface ? last : 1;
            for (uint x = 0; x <= last; x += stride)
                table_write(TABLE_ARGS, key_in(mesh, square, x, y, z), row);
        }
    }
}

kernel void write_fill(MESH_PARAMS, TABLE_PARAMS) {
    OWN_CELL(row, cell);
    write_box(mesh, TABLE_ARGS, square_of(mesh, cell), row, false);
}

kernel void write_perimeter(MESH_PARAMS, TABLE_PARAMS) {
    OWN_CELL(row, cell);
    write_box(mesh, TABLE_ARGS, square_of(mesh, cell), row, true);
}

kernel void write_seven(MESH_PARAMS, TABLE_PARAMS) {
    OWN_CELL(row, cell);
    Square square = square_of(mesh, cell);
    uint middle = square.size / 2, last = square.size - 1;
    table_write(TABLE_ARGS, key_in(mesh, square, 0, 0, 0), row);
    if (square.size == 1) return;
    table_write(TABLE_ARGS, key_in(mesh, square, middle, 0, 0), row);
    table_write(TABLE_ARGS, key_in(mesh, square, 0, middle, 0), row);
    table_write(TABLE_ARGS, key_in(mesh, square, last, middle, 0), row);
    if (square.size == 2) return;
    table_write(TABLE_ARGS, key_in(mesh, square, last, 0, 0), row);
    table_write(TABLE_ARGS, key_in(mesh, square, 0, last, 0), row);
    table_write(TABLE_ARGS, key_in(mesh, square, middle, last, 0), row);
}

kernel void write_corner(MESH_PARAMS, TABLE_PARAMS) {
    OWN_CELL(row, cell);
    table_write(TABLE_ARGS, key_in(mesh, square_of(mesh, cell), 0, 0, 0), row);
}

// For `fill`, `perimeter` and `seven`.
kernel void read_adjacent(MESH_PARAMS, TABLE_PARAMS, global uint *restrict out) {
    OWN_CELL(row, cell);
    Square square = square_of(mesh, cell);
    uint entries[FACES];
    FOR_FACES(face) entries[face] = table_get_or(TABLE_ARGS, across(mesh, square, face, 1), NONE);
    store_row(out, row, entries);
}

// The corners that a finer, an equal and a coarser neighbour would have, in turn. Across an upper
// face the first two coincide, and the finest cells have no finer neighbour.
INLINE ulong corner_read(Mesh mesh, Square square, uint face, uint attempt) {
    attempt += face % 2 || square.size == 1;
    if (attempt == 2) {
        FOR_AXES(axis) square.corner[axis] &= ~square.size;
        square.size *= 2;
    }
    return across(mesh, square, face, attempt == 0 ? square.size / 2 : square.size);
}

kernel void read_corner(MESH_PARAMS, TABLE_PARAMS, global uint *restrict out) {
    OWN_CELL(row, cell);
    Square square = square_of(mesh, cell);
    uint entries[FACES];
    FOR_FACES(face) entries[face] = NONE;
    for (uint attempt = 0; attempt < 3; attempt++) {
        FOR_FACES(face) {
            if (entries[face] == NONE)
                entries[face] = table_get_or(TABLE_ARGS, corner_read(mesh, square, face, attempt), NONE);
        }
    }
    store_row(out, row, entries);
}
