// The `tree` method. The twin of `complete/tree`, which describes the slots.
//
// A work-group takes a section of the cells, which has ROOM nodes of its own. They are in order of
// level, and within a level as the cells open them, so a cell's parent is the latest node of the
// level above. Each level starts with a stand-in for the node that was open before the section.

#define NODE 0x80000000u
#define WALL (NODE - 1)
#define CHILDREN (1u << DIM)
#define MOST_ROOM (SECTION / (CHILDREN - 1) + 2 * 31)
#define FOR_GROUP(n, count) for (uint n = get_local_id(0); n < (count); n += GROUP)

// The slots begin with the coarse positions and then these words. All start as NONE.
#define DISORDERED (tree.roots)
#define OVERLAPPING (tree.roots + 1)
#define LAST_NODE (tree.roots + 2)

typedef struct {
    uint roots;
    // The nodes that a complete mesh of this many cells has.
    uint nodes;
    // The address of the first node.
    uint start;
    // The nodes that each section has room for.
    uint room;
} Tree;

// `firsts` holds, for each section and level, the number of the stand-in within the section.
#define TREE_PARAMS Tree tree, global uint *restrict slots, global uint *restrict firsts
#define BUILT_PARAMS Tree tree, global const uint *restrict slots, global const uint *restrict firsts

INLINE uint address_of(Tree tree, uint section, uint node) {
    return tree.start + (section * tree.room + node) * CHILDREN;
}

INLINE uint first_of(Mesh mesh, global const uint *firsts, uint section, uint level) {
    return firsts[section * (mesh.max_level + 1) + level];
}

INLINE uint child_number(Cell cell) {
    uint child = 0;
    FOR_AXES(axis) child |= (cell.coords[axis] & 1) << axis;
    return child;
}

INLINE uint root_key(Mesh mesh, Cell root) {
    uint key = 0;
    FOR_AXES(axis) key = key * mesh.dims[DIM - 1 - axis] + root.coords[DIM - 1 - axis];
    return key;
}

// As many writes as slots, and none to a full one, fill them all: the cells cover the grid once.
INLINE bool is_whole(Tree tree, global const uint *slots) {
    return (slots[DISORDERED] & slots[OVERLAPPING]) == NONE && slots[LAST_NODE] + 1 == tree.nodes;
}
