// One slot to a group.

#define GROUP_SLOTS 1

// Whether the group holds `key`; if so, sets `*value`. If not, sets whether the key may be further on.
TABLE_FUNCTION bool group_find(TABLE_PARAMS, uint group, table_key key, table_value *value, bool *goes_on) {
    Slot slot = *GROUP_AT(group);
    *value = SLOT_VALUE(slot);
    *goes_on = SLOT_KEY(slot) != OPEN_EMPTY;
    return SLOT_KEY(slot) == key;
}

// Notes that `key` found the group full.
TABLE_FUNCTION void group_overflow(TABLE_PARAMS, uint group, table_key key) {}
