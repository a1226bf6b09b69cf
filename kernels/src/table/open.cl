// The open-addressing engine.
//
// A slot goes from empty to one key, and from there only to removed. Work-items with the same key
// try the same slots in the same order, so they agree on its slot, and none waits for another.
// A probe sequence covers the table in OPEN_GROUPS probes, which bounds every loop.

// The first group to look in. Keys 0 and all ones become key 1 in a spare group of their own.
TABLE_FUNCTION Cursor open_locate(TABLE_PARAMS, table_key *key) {
    Cursor cursor = {hash_home(*key, OPEN_GROUPS, table_constants.y, table_constants.z, table_constants.w), 0};
    if (*key == OPEN_EMPTY || *key == OPEN_REMOVED) {
        cursor.group = OPEN_GROUPS + (uint)(*key & 1);
        *key = 1;
    }
    return cursor;
}

// Where in a group a key starts to look. Different starts spare the keys of a group a race for one slot.
TABLE_FUNCTION uint open_first_slot(table_key key) {
    return (uint)(hash_mix(key) >> 58) % GROUP_SLOTS;
}

TABLE_FUNCTION bool kind_find(TABLE_PARAMS, table_key key, table_value *value, uint *probes) {
    Cursor cursor = open_locate(TABLE_ARGS, &key);
    for (uint visited = 1;; ++visited) {
        bool goes_on = false;
        table_value held = 0;
        ++*probes;
        if (group_find(TABLE_ARGS, cursor.group, key, &held, &goes_on)) {
            *value = held;
            return true;
        }
        if (!goes_on || visited == OPEN_GROUPS) return false;
        cursor = probe_next(cursor, key, OPEN_GROUPS);
    }
}

// The slot of `group` that holds `key` or was claimed for it, or GROUP_SLOTS if there is none.
TABLE_FUNCTION uint open_claim(TABLE_PARAMS, uint group, table_key key, bool *is_new) {
    const uint all = (1u << GROUP_SLOTS) - 1;
    uint first = open_first_slot(key);
    uint untried = ~group_taken(TABLE_ARGS, group, key) & all;
    for (untried = (untried | untried << GROUP_SLOTS) >> first & all; untried; untried &= untried - 1) {
        uint slot = (first + 31 - clz(untried & -untried)) % GROUP_SLOTS;
        table_key held = TABLE_KEY_ATOMIC(cmpxchg)(GROUP_KEYS(group) + slot, OPEN_EMPTY, key);
        *is_new = held == OPEN_EMPTY;
        if (*is_new || held == key) return slot;
    }
    return GROUP_SLOTS;
}

TABLE_FUNCTION uint kind_insert(TABLE_PARAMS, table_key key, table_value value, uint mode) {
    Cursor cursor = open_locate(TABLE_ARGS, &key);
    for (uint visited = 1;; ++visited) {
        bool is_new = false;
        uint slot = open_claim(TABLE_ARGS, cursor.group, key, &is_new);
        if (slot < GROUP_SLOTS) {
            if (is_new || mode != TABLE_KEEP) table_store(GROUP_VALUES(cursor.group) + slot, value, mode);
            return is_new ? TABLE_NEW : TABLE_EXISTED;
        }
        // Once one work-item has found the table full, the others need not search all of it.
        if (visited == OPEN_GROUPS || (visited % 64 == 0 && (atomic_or(table_status, 0) & TABLE_FULL))) return TABLE_FULL;
        group_overflow(TABLE_ARGS, cursor.group, key);
        cursor = probe_next(cursor, key, OPEN_GROUPS);
    }
}

TABLE_FUNCTION bool kind_remove(TABLE_PARAMS, table_key key) {
    Cursor cursor = open_locate(TABLE_ARGS, &key);
    // No probe passes through a spare group, so its slot is free again at once.
    table_key mark = cursor.group < OPEN_GROUPS ? OPEN_REMOVED : OPEN_EMPTY;
    uint first = open_first_slot(key);
    for (uint visited = 1;; ++visited) {
        for (uint tried = 0; tried < GROUP_SLOTS; ++tried) {
            global table_key *place = GROUP_KEYS(cursor.group) + (first + tried) % GROUP_SLOTS;
            table_key held = TABLE_KEY_ATOMIC(cmpxchg)(place, key, mark);
            if (held == key || held == OPEN_EMPTY) return held == key;
        }
        if (visited == OPEN_GROUPS) return false;
        cursor = probe_next(cursor, key, OPEN_GROUPS);
    }
}

TABLE_FUNCTION bool kind_entry(TABLE_PARAMS, ulong slot, table_key *key, table_value *value) {
    uint group = (uint)(slot / GROUP_SLOTS);
    table_key held = GROUP_KEYS(group)[slot % GROUP_SLOTS];
    if (held == OPEN_EMPTY || held == OPEN_REMOVED) return false;
    *key = group < OPEN_GROUPS ? held : group == OPEN_GROUPS ? OPEN_EMPTY : OPEN_REMOVED;
    *value = GROUP_VALUES(group)[slot % GROUP_SLOTS];
    return true;
}
