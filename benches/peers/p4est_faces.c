// Times p4est_mesh_new, p4est's face-neighbour table, on a complete 2:1 mesh.
// usage: p4est_faces BASE < MESH.csv, for a coarse grid of BASE cells per axis. Compile with
// -DDIM=2 or -DDIM=3. Building the forest and its ghost layer is not timed.

#if DIM == 3
#include <p4est_to_p8est.h>
#include <p8est_extended.h>
#include <p8est_mesh.h>
#define NEW_BRICK(n) p8est_connectivity_new_brick(n, n, n, 0, 0, 0)
#else
#include <p4est_extended.h>
#include <p4est_mesh.h>
#define NEW_BRICK(n) p4est_connectivity_new_brick(n, n, 0, 0)
#endif

enum { RUNS = 5 };

typedef struct {
    unsigned fields[DIM + 1];  // The coordinates, then the level.
} Cell;

static int compare_cells(const void *a, const void *b) {
    return memcmp(a, b, sizeof(Cell));
}

static sc_array_t *read_sorted_cells(void) {
    sc_array_t *cells = sc_array_new(sizeof(Cell));
    SC_CHECK_ABORT(scanf("%*[^\n]") != EOF, "the input has no header");
    for (Cell cell; scanf("%u", cell.fields) == 1; *(Cell *)sc_array_push(cells) = cell) {
        for (int field = 1; field <= DIM; field++)
            SC_CHECK_ABORT(scanf(",%u", cell.fields + field) == 1, "a row is too short");
    }
    sc_array_sort(cells, compare_cells);
    return cells;
}

static int splits(p4est_t *forest, p4est_topidx_t tree, p4est_quadrant_t *quadrant) {
    sc_array_t *cells = forest->user_pointer;
    SC_CHECK_ABORT(quadrant->level < P4EST_QMAXLEVEL, "the mesh has holes, or is too deep");
    double corner[3];
#if DIM == 3
    p4est_qcoord_to_vertex(forest->connectivity, tree, quadrant->x, quadrant->y, quadrant->z, corner);
#else
    p4est_qcoord_to_vertex(forest->connectivity, tree, quadrant->x, quadrant->y, corner);
#endif
    Cell cell = {.fields[DIM] = quadrant->level};
    for (int axis = 0; axis < DIM; axis++) cell.fields[axis] = lround(ldexp(corner[axis], quadrant->level));
    return sc_array_bsearch(cells, &cell, compare_cells) < 0;
}

int main(int argc, char **argv) {
    sc_MPI_Init(&argc, &argv);
    sc_init(sc_MPI_COMM_WORLD, 0, 0, NULL, SC_LP_ERROR);
    p4est_init(NULL, SC_LP_ERROR);
    SC_CHECK_ABORT(argc == 2 && atoi(argv[1]) > 0, "usage: p4est_faces BASE < MESH.csv");

    sc_array_t *cells = read_sorted_cells();
    p4est_t *forest = p4est_new(sc_MPI_COMM_WORLD, NEW_BRICK(atoi(argv[1])), 0, NULL, cells);
    p4est_refine(forest, 1, splits, NULL);
    SC_CHECK_ABORT((size_t)forest->local_num_quadrants == cells->elem_count, "the forest is not the mesh");
    p4est_ghost_t *ghosts = p4est_ghost_new(forest, P4EST_CONNECT_FACE);

    double seconds[1 + RUNS];
    for (int run = 0; run <= RUNS; run++) {
        double start = sc_MPI_Wtime();
        p4est_mesh_destroy(p4est_mesh_new(forest, ghosts, P4EST_CONNECT_FACE));
        seconds[run] = sc_MPI_Wtime() - start;
    }
    qsort(seconds + 1, RUNS, sizeof(double), sc_double_compare);
    printf("%zu cells, %.1f ns per cell\n", cells->elem_count, seconds[1 + RUNS / 2] * 1e9 / cells->elem_count);
    sc_MPI_Finalize();
}
