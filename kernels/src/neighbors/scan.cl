// An exclusive prefix sum, in which each group takes one block of `rounds` times its size.

// Returns the sum of `value` over the work-items before this one, and sets `*total`.
static ulong sum_before(ulong value, local ulong *sums, ulong *total) {
    uint own = get_local_id(0), size = get_local_size(0);
    sums[own] = value;
    for (uint distance = 1; distance < size; distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        ulong earlier = own >= distance ? sums[own - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[own] += earlier;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ulong before = sums[own] - value;
    *total = sums[size - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    return before;
}

static ulong element(uint rounds, uint round) {
    return ((ulong)get_group_id(0) * rounds + round) * get_local_size(0) + get_local_id(0);
}

kernel void sum_blocks(ulong count, uint rounds, global const uint *lengths, local ulong *sums,
                       global ulong *blocks) {
    ulong sum = 0, total;
    for (uint round = 0; round < rounds; round++) {
        if (element(rounds, round) < count) sum += lengths[element(rounds, round)];
    }
    sum_before(sum, sums, &total);
    if (get_local_id(0) == 0) blocks[get_group_id(0)] = total;
}

// `blocks` holds where each block starts. Writes `count + 1` offsets.
kernel void scan_blocks(ulong count, uint rounds, global const uint *lengths, local ulong *sums,
                        global const ulong *blocks, global ulong *offsets) {
    ulong start = blocks[get_group_id(0)], total;
    for (uint round = 0; round < rounds; round++) {
        ulong n = element(rounds, round);
        ulong before = sum_before(n < count ? lengths[n] : 0, sums, &total);
        if (n <= count) offsets[n] = start + before;
        start += total;
    }
}
