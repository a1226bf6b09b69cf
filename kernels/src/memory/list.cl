// A list of items in the pages of a heap that several lists share.
//
// A work-group reserves consecutive indices with one atomic addition. The list's page table says
// which page of the heap holds each of its own pages, so reading an item takes one look-up.
// No work-item ever waits for another group, and nothing relies on the order of two atomics.

#define LIST_PAGE_BYTES 16384
#define LIST_NONE UINT_MAX
// The counts that one work-item sums. Odd, so that neighbours use different banks.
#define LIST_RAKE 17

// The pages, followed by a `uint` for each: the key of the list's page that it holds, or LIST_NONE.
typedef struct {
    uchar bytes[LIST_PAGE_BYTES];
} Heap;

// Followed by the page table, which has a `uint` for each page of the heap.
typedef struct {
    uint reserved;    // Indices handed out.
    uint first_lost;  // The least of them that found no room, or LIST_NONE.
    uint padding[30]; // Keeps the constants off the cache line of the atomics.
    uint item_bytes, items_per_page;
    uint heap_pages;
    uint first_key;  // Page `n` of this list has the key `first_key + n`.
    uint first_home; // Its search starts at page `first_home + n` of the heap,
    uint stride;     // and goes on by this step, which has no factor in common with `heap_pages`.
} List;

// The items that one work-item has reserved and not yet written.
typedef struct {
    global Heap *heap;
    global List *list;
    uint next, end;
    uint2 pages, homes; // Two entries of the page table.
} ListRun;

static inline global uint *list_page_table(global const List *list) {
    return (global uint *)(list + 1);
}

static inline global uint *list_owners(global Heap *heap, global const List *list) {
    return (global uint *)(heap + list->heap_pages);
}

static inline global void *list_item(global Heap *heap, global const List *list, uint home,
                                     uint offset) {
    return heap[home].bytes + offset * list->item_bytes;
}

// The heap's page for `page` of the list, or LIST_NONE if the heap is full.
//
// All who seek one page try the heap's pages in one order, and none is freed while they do. So they
// stop at the same one, and no page is wasted. The stride visits each page once, so the search ends.
static inline uint list_claim(global Heap *heap, global List *list, uint page) {
    uint pages = list->heap_pages;
    if (page >= pages) return LIST_NONE;
    uint home = atomic_or(&list_page_table(list)[page], 0);
    if (home != LIST_NONE) return home;
    if (atomic_or(&list->first_lost, 0) <= page * list->items_per_page) return LIST_NONE;
    uint key = list->first_key + page;
    home = (list->first_home + page) % pages;
    for (uint tried = 0; tried < pages; tried++, home = (home + list->stride) % pages) {
        uint owner = atomic_cmpxchg(&list_owners(heap, list)[home], LIST_NONE, key);
        if (owner == LIST_NONE || owner == key) {
            atomic_xchg(&list_page_table(list)[page], home);
            return home;
        }
    }
    atomic_min(&list->first_lost, page * list->items_per_page);
    return LIST_NONE;
}

// Replaces each count by the sum of those before it, and returns the sum of all. Sums saturate.
static inline uint list_scan(local uint *counts, uint len) {
    uint sum = 0;
    for (uint n = 0; n < len; n++) {
        uint count = counts[n];
        counts[n] = sum;
        sum = add_sat(sum, count);
    }
    return sum;
}

// Reserves `total` indices for a group. Sets `shared` to the first, and to the first and last pages
// with their homes.
static inline void list_reserve(global Heap *heap, global List *list, uint total,
                                local uint *shared) {
    if (total == 0) return;
    uint start = atomic_add(&list->reserved, total), end = add_sat(start, total);
    // Once the count wraps, later groups write over the start of the list.
    if (end == UINT_MAX) atomic_min(&list->first_lost, 0);
    uint first = start / list->items_per_page, last = (end - 1) / list->items_per_page;
    uint home = list_claim(heap, list, first);
    shared[0] = start;
    shared[1] = first;
    shared[2] = last;
    shared[3] = home;
    shared[4] = last == first ? home : list_claim(heap, list, last);
}

// Reserves `count` consecutive items, after those of the group's earlier work-items.
//
// Every work-item of the group must call it together, with a count of 0 if it has nothing to add.
// `scratch` is the local memory of `ArrayList::scratch`.
static inline ListRun list_grow(global Heap *heap, global List *list, uint count,
                                local uint *scratch) {
    uint own = get_local_id(0), size = get_local_size(0), rakes = (size - 1) / LIST_RAKE + 1;
    local uint *sums = scratch + size, *shared = sums + rakes;
    scratch[own] = count;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < rakes) {
        uint first = own * LIST_RAKE;
        sums[own] = list_scan(scratch + first, min(size - first, (uint)LIST_RAKE));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own == 0) list_reserve(heap, list, list_scan(sums, rakes), shared);
    barrier(CLK_LOCAL_MEM_FENCE);
    ListRun run = {heap, list, 0, 0, (uint2)LIST_NONE, (uint2)LIST_NONE};
    if (count > 0) {
        run.next = add_sat(shared[0], add_sat(sums[own / LIST_RAKE], scratch[own]));
        run.end = add_sat(run.next, count);
        run.pages = (uint2)(shared[1], shared[2]);
        run.homes = (uint2)(shared[3], shared[4]);
    }
    return run;
}

// Where to write the run's next item, whose index is `run->next`.
// Null once the run is used up, or the heap is.
static inline global void *list_next(ListRun *run) {
    if (run->next == run->end) return 0;
    uint per_page = run->list->items_per_page, page = run->next / per_page;
    if (page != run->pages.x) {
        run->homes.x = page == run->pages.y ? run->homes.y : list_claim(run->heap, run->list, page);
        run->pages.x = page;
    }
    if (run->homes.x == LIST_NONE) {
        run->next = run->end;
        return 0;
    }
    return list_item(run->heap, run->list, run->homes.x, run->next++ - page * per_page);
}

// The items that earlier kernels appended, up to the first that found no room.
static inline uint list_len(global const List *list) {
    return min(min(list->reserved, list->first_lost), list->heap_pages * list->items_per_page);
}

// An item that an earlier kernel appended, to read or to change. Null past the end.
static inline global void *list_at(global Heap *heap, global const List *list, uint index) {
    if (index >= list_len(list)) return 0;
    uint page = index / list->items_per_page, home = list_page_table(list)[page];
    return home == LIST_NONE ? 0 : list_item(heap, list, home, index - page * list->items_per_page);
}
