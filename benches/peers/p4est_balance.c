// Times p4est_balance on a complete mesh, and writes the balanced mesh.
// usage: p4est_balance BASE faces|corners < MESH > BALANCED, for a coarse grid of BASE cells per
// axis. Compile with -DDIM=2 or -DDIM=3. Meshes are rows of DIM + 1 native 32-bit integers: the
// coordinates, then the level. The output starts with the median time in seconds, as a double.
// Building and copying the forest is not timed.

#if DIM == 3
#include <p4est_to_p8est.h>
#include <p8est_extended.h>
#else
#include <p4est_extended.h>
#endif

enum { TIMED_RUNS = 3 };

typedef uint32_t Row[DIM + 1];

static void describe(p4est_t *forest, p4est_topidx_t tree, const p4est_quadrant_t *quadrant, Row row) {
    const p4est_connectivity_t *brick = forest->connectivity;
    const double *origin = brick->vertices + 3 * brick->tree_to_vertex[P4EST_CHILDREN * tree];
    const p4est_qcoord_t *inside = &quadrant->x;
    for (int axis = 0; axis < DIM; axis++)
        row[axis] = (uint32_t)origin[axis] << quadrant->level | inside[axis] >> (P4EST_MAXLEVEL - quadrant->level);
    row[DIM] = quadrant->level;
}

static unsigned hash_row(const void *row, const void *unused) {
    uint64_t hash = 0;
    for (int field = 0; field <= DIM; field++) hash = (hash ^ ((const uint32_t *)row)[field]) * 0x9e3779b97f4a7c15u;
    return hash >> 32;
}

static int same_row(const void *a, const void *b, const void *unused) {
    return memcmp(a, b, sizeof(Row)) == 0;
}

static int is_not_a_leaf(p4est_t *forest, p4est_topidx_t tree, p4est_quadrant_t *quadrant) {
    Row row;
    size_t place;
    describe(forest, tree, quadrant, row);
    return !sc_hash_array_lookup(forest->user_pointer, row, &place);
}

static void write_leaves(p4est_t *forest) {
    for (p4est_topidx_t tree = 0; tree < forest->connectivity->num_trees; tree++) {
        sc_array_t *leaves = &p4est_tree_array_index(forest->trees, tree)->quadrants;
        for (size_t leaf = 0; leaf < leaves->elem_count; leaf++) {
            Row row;
            describe(forest, tree, p4est_quadrant_array_index(leaves, leaf), row);
            fwrite(row, sizeof row, 1, stdout);
        }
    }
}

int main(int argc, char **argv) {
    sc_MPI_Init(&argc, &argv);
    p4est_init(NULL, SC_LP_SILENT);
    SC_CHECK_ABORT(argc == 3, "usage: p4est_balance BASE faces|corners < MESH > BALANCED");
    int base = atoi(argv[1]);
    p4est_connect_type_t contact = strcmp(argv[2], "faces") ? P4EST_CONNECT_FULL : P4EST_CONNECT_FACE;

    sc_hash_array_t *leaves = sc_hash_array_new(sizeof(Row), hash_row, same_row, NULL);
    size_t place;
    for (Row row; fread(row, sizeof row, 1, stdin) == 1;)
        memcpy(sc_hash_array_insert_unique(leaves, row, &place), row, sizeof row);
#if DIM == 3
    p4est_connectivity_t *brick = p8est_connectivity_new_brick(base, base, base, 0, 0, 0);
#else
    p4est_connectivity_t *brick = p4est_connectivity_new_brick(base, base, 0, 0);
#endif
    p4est_t *given = p4est_new(sc_MPI_COMM_WORLD, brick, 0, NULL, leaves), *balanced = NULL;
    p4est_refine(given, 1, is_not_a_leaf, NULL);
    SC_CHECK_ABORT((size_t)given->local_num_quadrants == leaves->a.elem_count, "the forest is not the mesh");

    double seconds[TIMED_RUNS];
    for (int run = 0; run < TIMED_RUNS; run++) {
        if (balanced) p4est_destroy(balanced);
        balanced = p4est_copy(given, 0);
        seconds[run] = -sc_MPI_Wtime();
        p4est_balance(balanced, contact, NULL);
        seconds[run] += sc_MPI_Wtime();
    }
    qsort(seconds, TIMED_RUNS, sizeof *seconds, sc_double_compare);
    fwrite(&seconds[TIMED_RUNS / 2], sizeof *seconds, 1, stdout);
    write_leaves(balanced);
    sc_MPI_Finalize();
}
