// Hands neighbours down a tree, and writes the table. It does nothing unless the tree is whole.

// Writes a cell's row. Of a link that is a node it takes the first cell on the face.
INLINE void store_links(global const uint *restrict slots, uint row, uint *links, global uint *restrict out) {
    bool deeper = true;
    while (deeper) {
        deeper = false;
        FOR_FACES(face) {
            if (links[face] >= NODE) links[face] = slots[links[face] - NODE + (face % 2 ? 0 : 1 << face / 2)];
        }
        FOR_FACES(face) deeper |= links[face] >= NODE;
    }
    FOR_FACES(face) links[face] = links[face] == WALL ? row : links[face];
    store_row(out, row, links);
}

// Writes the rows of the coarse cells, and the links of the nodes on level 0.
kernel void link_roots(MESH_PARAMS, BUILT_PARAMS, global uint *restrict root_links, global uint *restrict out) {
    if (get_global_id(0) >= tree.roots || !is_whole(tree, slots)) return;
    uint key = get_global_id(0), entry = slots[key], links[FACES];
    Cell root;
    root.level = 0;
    FOR_AXES(axis) {
        root.coords[axis] = key % mesh.dims[axis];
        key /= mesh.dims[axis];
    }
    FOR_FACES(face) {
        Cell next = root;
        links[face] = step_to(mesh, &next, along(face / 2, face % 2)) ? slots[root_key(mesh, next)] : WALL;
    }
    if (entry >= NODE) store_row(root_links, (entry - NODE - tree.start) / CHILDREN, links);
    else store_links(slots, entry, links, out);
}

// The most nodes of one level that hold cells of one section.
#define WIDTH (SECTION / CHILDREN + 2)

// Writes the rows of the other cells, level by level, with a work-item for each child of a node.
kernel void hand_down(MESH_PARAMS, BUILT_PARAMS, global const uint *restrict root_links, global uint *restrict out) {
    // The links of the nodes of two levels.
    local uint held[2][WIDTH * FACES], starts[33];
    // The last sections of the build are still in the cache.
    uint section = get_num_groups(0) - 1 - get_group_id(0), first_row = section * SECTION;
#if PTX
    FOR_GROUP(sector, tree.room * CHILDREN / 8)
        asm volatile("prefetch.global.L2 [%0];" : : "l"(slots + address_of(tree, section, 0) + 8 * sector));
#endif
    Cell first = cell_in(MESH_ARGS, first_row);
    uint shared = shared_levels(MESH_ARGS, first_row, first);
    FOR_GROUP(level, mesh.max_level + 2)
        starts[level] = address_of(tree, section, first_of(mesh, firsts, section, min(level, mesh.max_level)));
    // The node that the level's stand-in stands for, while the level is shared.
    uint inherited = slots[root_key(mesh, ancestor(first, first.level))];
    if (!is_whole(tree, slots)) return;
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP(n, (starts[1] - starts[0]) / CHILDREN * FACES) {
        uint address = n < FACES && shared > 0 ? inherited - NODE : starts[0];
        held[0][n] = root_links[(ulong)(address - tree.start) / CHILDREN * FACES + n];
    }
    for (uint level = 0; level < mesh.max_level; level++) {
        uint start = starts[level], next_start = starts[level + 1], skipped = level < shared ? 0 : CHILDREN;
        if (next_start - start == skipped) break;
        uint next_end = starts[level + 2], next_inherited = NONE;
        if (level + 1 < shared)
            next_inherited = slots[inherited - NODE + child_number(ancestor(first, first.level - level - 1))];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint item = skipped + get_local_id(0); item < next_start - start; item += GROUP) {
            uint address = item + (item < CHILDREN ? inherited - NODE : start);
            uint entry = slots[address], links[FACES];
            FOR_AXES(axis) {
                uint upper = item >> axis & 1, across = address ^ 1 << axis;
                uint inner = slots[across], outer = held[level % 2][item / CHILDREN * FACES + 2 * axis + upper];
                if (outer >= NODE) outer = slots[outer - NODE + across % CHILDREN];
                links[2 * axis] = upper ? inner : outer;
                links[2 * axis + 1] = upper ? outer : inner;
            }
            uint offset = entry == next_inherited ? 0 : entry - NODE - next_start;
            if (offset < next_end - next_start) {
                FOR_FACES(face) held[~level % 2][offset / CHILDREN * FACES + face] = links[face];
            }
            if (entry - first_row < SECTION) store_links(slots, entry, links, out);
        }
        inherited = next_inherited;
    }
}
