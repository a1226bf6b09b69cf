// After the failure bits, the status words hold a 64-bit count that only ever grows.
#define TALLY_LOW 1
#define TALLY_HIGH 2

// Adds every work-item's `count` to the tally, with one global atomic for the group.
TABLE_FUNCTION void tally(volatile global uint *table_status, local uint *sum, uint count) {
    if (get_local_id(0) == 0) *sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (count) atomic_add(sum, count);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0 && *sum) {
        uint before = atomic_add(table_status + TALLY_LOW, *sum);
        if (before + *sum < before) atomic_inc(table_status + TALLY_HIGH);
    }
}
