// What the open-addressing policies share. After the OPEN_GROUPS ordinary groups come two spare ones.
//
// Unlike on the host, each key lies beside its value, so that one memory transaction has both.

#define OPEN_GROUPS ((uint)table_constants.x)
#define OPEN_ALL_GROUPS (OPEN_GROUPS + 2)
#define OPEN_EMPTY ((table_key)0)
#define OPEN_REMOVED (~(table_key)0)

// A storage defines GROUP_SLOTS.
#define GROUP_AT(group) ((global Slot *)table_words + (size_t)(group) * GROUP_SLOTS)

#if TABLE_KEY_BYTES == 4 && TABLE_VALUE_BYTES == 4
#define SLOT_BYTES 8
typedef uint2 Slot;
typedef uint SlotHalf;
#else
#define SLOT_BYTES 16
typedef ulong2 Slot;
typedef ulong SlotHalf;
#endif

// A narrow key or value takes the first four bytes of its half.
#if SLOT_BYTES == 16 && TABLE_KEY_BYTES == 4
#define SLOT_KEY(slot) (as_uint2((slot).x).x)
#else
#define SLOT_KEY(slot) ((slot).x)
#endif
#if SLOT_BYTES == 16 && TABLE_VALUE_BYTES == 4
#define SLOT_VALUE(slot) (as_uint2((slot).y).x)
#else
#define SLOT_VALUE(slot) ((slot).y)
#endif
#define KEY_PLACE(space, slot) ((space table_key *)(slot))
#define VALUE_PLACE(space, slot) ((space table_value *)((space SlotHalf *)(slot) + 1))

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

// Bits for choices within a group. A weak hash will do, because keys that share a group are unrelated.
TABLE_FUNCTION uint hash_minor(table_key key) {
    return (uint)(key ^ ((ulong)key >> 32)) * 0x9e3779b1u >> 26;
}

// A key tries the slots `first ^ 0`, `first ^ 1`, ... of a group, so it stays in one half while it
// can. Different starts spare the keys of a group a race for one slot.
#define GROUP_FIRST_SLOT(key) (hash_minor(key) / 8 % GROUP_SLOTS)
