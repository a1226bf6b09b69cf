// One slot to a group.

#define GROUP_SLOTS 1

// Whether the group holds `key`; if so, sets `*value`. If not, sets whether the key may be further on.
TABLE_FUNCTION bool group_find(TABLE_PARAMS, uint group, table_key key, table_value *value, bool *goes_on) {
    // One load brings the key and the value.
#if OPEN_WIDER_BYTES == 4
    uint2 pair = *(global const uint2 *)GROUP_WORDS(group);
    table_key held = pair.x;
    *value = pair.y;
#else
    uint4 pair = *(global const uint4 *)GROUP_WORDS(group);
    table_key held = TABLE_KEY_BYTES == 4 ? pair.x : as_ulong(pair.xy);
    *value = TABLE_VALUE_BYTES == 4 ? pair.z : as_ulong(pair.zw);
#endif
    *goes_on = held != OPEN_EMPTY;
    return held == key;
}

// A bit for each slot that is known to hold another key, while other work-items insert.
TABLE_FUNCTION uint group_taken(TABLE_PARAMS, uint group, table_key key) {
    return 0;
}

// Notes that `key` found the group full.
TABLE_FUNCTION void group_overflow(TABLE_PARAMS, uint group, table_key key) {}
