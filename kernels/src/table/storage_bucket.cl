// A 64-byte bucket to a group, so that a probe is one memory transaction.
//
// After the groups, each has a byte in which the keys that found it full set one of 8 bits. A miss
// goes on only if its own bit is set, which keeps it near one probe at high loads.

#define GROUP_SLOTS (32 / OPEN_WIDER_BYTES)
#define BUCKET_MARKS(group) (GROUP_WORDS(OPEN_GROUPS + 2) + (group) / 4)
#define BUCKET_MARK(group, key) (1u << ((group) % 4 * 8 + (uint)(hash_mix(key) >> 61)))

// A bit for each slot that holds `key`, in a bucket whose first 32 bytes are `low` and `high`.
TABLE_FUNCTION uint bucket_matches(uint4 low, uint4 high, table_key key) {
#if TABLE_KEY_BYTES == 8
    return (as_ulong(low.xy) == key) | (as_ulong(low.zw) == key) << 1
        | (as_ulong(high.xy) == key) << 2 | (as_ulong(high.zw) == key) << 3;
#else
    uint matches = (low.x == key) | (low.y == key) << 1 | (low.z == key) << 2 | (low.w == key) << 3;
    if (GROUP_SLOTS == 4) return matches;
    return matches | (high.x == key) << 4 | (high.y == key) << 5 | (high.z == key) << 6 | (high.w == key) << 7;
#endif
}

TABLE_FUNCTION bool group_find(TABLE_PARAMS, uint group, table_key key, table_value *value, bool *goes_on) {
    global const uint4 *keys = (global const uint4 *)GROUP_WORDS(group);
    uint4 low = keys[0], high = keys[1];
    uint matches = bucket_matches(low, high, key);
    if (matches) {
        *value = GROUP_VALUES(group)[31 - clz(matches)];
        return true;
    }
    *goes_on = !bucket_matches(low, high, OPEN_EMPTY) && (*BUCKET_MARKS(group) & BUCKET_MARK(group, key));
    return false;
}

TABLE_FUNCTION uint group_taken(TABLE_PARAMS, uint group, table_key key) {
#if TABLE_PTX
    // PTX defines a volatile load as a relaxed atomic one. OpenCL C 1.2 has no such load.
    volatile global const uint4 *keys = (volatile global const uint4 *)GROUP_WORDS(group);
    uint4 low = keys[0], high = keys[1];
    return ~(bucket_matches(low, high, key) | bucket_matches(low, high, OPEN_EMPTY));
#else
    return 0;
#endif
}

TABLE_FUNCTION void group_overflow(TABLE_PARAMS, uint group, table_key key) {
    atomic_or(BUCKET_MARKS(group), BUCKET_MARK(group, key));
}
