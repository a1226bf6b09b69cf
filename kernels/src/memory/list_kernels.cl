typedef UNIT Unit;

// One work-item for each page of the heap.
kernel void truncate_list(global Heap *heap, global List *list, uint len) {
    uint page = get_global_id(0);
    if (page == 0) {
        list->reserved = min(len, list_len(list));
        list->first_lost = LIST_NONE;
    }
    if (page >= list->heap_pages || page * list->items_per_page < len) return;
    if (list_page_table(list)[page] != LIST_NONE) {
        list_owners(heap, list)[list_page_table(list)[page]] = LIST_NONE;
        list_page_table(list)[page] = LIST_NONE;
    }
}

// One work-item for each of the `count` units of `target`, in items of `width` units.
kernel void flatten_list(global Heap *heap, global const List *list, ulong count, uint width,
                         global Unit *target) {
    ulong n = get_global_id(0);
    if (n >= count) return;
    uint index = width == 1 ? n : n / width;
    global const Unit *item = list_at(heap, list, index);
    target[n] = item ? item[n - (ulong)index * width] : (Unit)0;
}

#ifdef FLAGS
// Appends each index whose flag is `value`, or each whose flag is not.
kernel void append_indices(global Heap *heap, global List *list, local uint *scratch, ulong count,
                           global const Unit *flags, Unit value, uint equal) {
    ulong first = (ulong)get_global_id(0) * SHARE;
    uint chosen = 0;
    for (uint n = 0; n < SHARE; n++) {
        if (first + n < count) chosen |= (uint)((flags[first + n] == value) == equal) << n;
    }
    ListRun run = list_grow(heap, list, popcount(chosen), scratch);
    for (global uint *slot; (slot = list_next(&run)); chosen &= chosen - 1) {
        *slot = first + 31 - clz(chosen & -chosen);
    }
}
#endif
