// A 64-byte bucket to a group, so that a probe is one memory transaction.
//
// After the groups, each has a byte in which the keys that found it full set one of 8 bits. A miss
// goes on only if its own bit is set, which keeps it near one probe at high loads.

#define GROUP_SLOTS (64 / SLOT_BYTES)
#define BUCKET_MARKS(group) ((global uint *)GROUP_AT(OPEN_ALL_GROUPS) + (group) / 4)
#define BUCKET_MARK(group, key) (1u << ((group) % 4 * 8 + hash_minor(key) % 8))

// Buckets are read in quarters of 16 bytes, the widest load that GPUs have.
#define QUARTER_SLOTS (GROUP_SLOTS / 4)

TABLE_FUNCTION Slot quarter_slot(uint4 quarter, uint index) {
#if QUARTER_SLOTS == 1
    return as_ulong2(quarter);
#else
    return index ? quarter.zw : quarter.xy;
#endif
}

TABLE_FUNCTION bool group_find(TABLE_PARAMS, uint group, table_key key, table_value *value, bool *goes_on) {
    global const uint4 *quarters = (global const uint4 *)GROUP_AT(group);
    uint first = GROUP_FIRST_SLOT(key) / QUARTER_SLOTS;
    // A half at a time: the key's own half nearly always settles it, and is one 32-byte sector.
    for (uint side = 0; side < 4; side += 2) {
        uint4 near = quarters[first ^ side], far = quarters[first ^ side ^ 1];
        bool found = false, has_room = false;
#pragma unroll
        for (uint index = 0; index < 2 * QUARTER_SLOTS; ++index) {
            Slot slot = quarter_slot(index % 2 ? far : near, index / 2);
            *value = SLOT_KEY(slot) == key ? SLOT_VALUE(slot) : *value;
            found |= SLOT_KEY(slot) == key;
            has_room |= SLOT_KEY(slot) == OPEN_EMPTY;
        }
        if (found | has_room) return found;
    }
    *goes_on = *BUCKET_MARKS(group) & BUCKET_MARK(group, key);
    return false;
}

TABLE_FUNCTION void group_overflow(TABLE_PARAMS, uint group, table_key key) {
    atomic_or(BUCKET_MARKS(group), BUCKET_MARK(group, key));
}
