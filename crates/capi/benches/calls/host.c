// The cases through C, on host arrays.

#include "cases.h"

static hashmesh_finder *finder;
static hashmesh_index *mesh;
static hashmesh_table *table;
static int *rows, *faces[4];
static int64_t *offsets, offset_count, entry_count;

static void neighbors(void) {
    check(hashmesh_neighbors(finder, count, i, j, NULL, level, rows, 4 * count));
}

static void neighbor_arrays(void) {
    check(hashmesh_neighbor_arrays(finder, count, i, j, NULL, level, faces[0], faces[1], faces[2],
                                   faces[3], NULL, NULL, count));
}

static void adjacency(void) {
    check(hashmesh_index_build(mesh, count, i, j, NULL, level));
    check(hashmesh_adjacency_size(mesh, HASHMESH_FACES, &offset_count, &entry_count));
    check(hashmesh_adjacency(mesh, HASHMESH_FACES, offsets, 4 * count + 1, rows, 8 * count));
}

static void locate(void) {
    check(hashmesh_index_build(mesh, count, i, j, NULL, level));
    check(hashmesh_locate(mesh, count, corners, rows));
}

static void insert_and_get(void) {
    check(hashmesh_table_clear(table));
    check(hashmesh_table_insert(table, count, keys, level, true, NULL));
    check(hashmesh_table_get(table, count, keys, -1, rows));
}

int main(int argc, char **argv) {
    read_mesh(argv[argc - 1]);
    rows = ints(8 * count);
    offsets = malloc((4 * count + 1) * sizeof *offsets);
    for (int face = 0; face < 4; face++) faces[face] = ints(count);
    check(hashmesh_finder_create(&grid, NULL, NULL, &finder));
    check(hashmesh_index_create(&grid, NULL, &mesh));
    check(hashmesh_table_create(&spec, NULL, NULL, &table));

    report("neighbors", median(neighbors), rows, 4 * count);
    report("neighbor_arrays", median(neighbor_arrays), faces[3], count);
    double seconds = median(adjacency);
    report("build+adjacency", seconds, rows, entry_count);
    report("build+locate", median(locate), rows, count);
    report("clear+insert+get", median(insert_and_get), rows, count);
    return 0;
}
