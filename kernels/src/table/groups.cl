// What the open-addressing policies share. A group holds its keys, then its values, in halves of
// equal size. After the OPEN_GROUPS ordinary groups come two spare ones.

#define OPEN_GROUPS ((uint)table_constants.x)
#define OPEN_EMPTY ((table_key)0)
#define OPEN_REMOVED (~(table_key)0)
#define OPEN_WIDER_BYTES (TABLE_KEY_BYTES > TABLE_VALUE_BYTES ? TABLE_KEY_BYTES : TABLE_VALUE_BYTES)

// A storage defines GROUP_SLOTS.
#define GROUP_HALF_WORDS (GROUP_SLOTS * OPEN_WIDER_BYTES / 4)
#define GROUP_WORDS(group) (table_words + (size_t)(group) * (2 * GROUP_HALF_WORDS))
#define GROUP_KEYS(group) ((global table_key *)GROUP_WORDS(group))
#define GROUP_VALUES(group) ((global table_value *)(GROUP_WORDS(group) + GROUP_HALF_WORDS))

typedef struct {
    uint group;
    uint step;
} Cursor;

TABLE_FUNCTION ulong hash_mix(ulong x) {
    x *= 0x9e3779b97f4a7c15UL;
    return (x ^ (x >> 32)) * 0xd6e8feb86659fd93UL;
}

TABLE_FUNCTION uint hash_scale(ulong hash, uint range) {
    return mul_hi((uint)(hash >> 32), range);
}
