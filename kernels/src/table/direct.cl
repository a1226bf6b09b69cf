// A slot for every key below DIRECT_RANGE, holding the inverse of its value.

#define DIRECT_RANGE (table_constants.x)
#define DIRECT_SLOTS ((global table_value *)table_words)

TABLE_FUNCTION bool direct_is_used(TABLE_PARAMS, table_key key);

TABLE_FUNCTION bool kind_find(TABLE_PARAMS, table_key key, table_value *value, uint *probes) {
    ++*probes;
    if (key >= DIRECT_RANGE || !direct_is_used(TABLE_ARGS, key)) return false;
    *value = ~DIRECT_SLOTS[key];
    return true;
}

TABLE_FUNCTION bool kind_entry(TABLE_PARAMS, ulong slot, table_key *key, table_value *value) {
    uint probes = 0;
    *key = (table_key)slot;
    return kind_find(TABLE_ARGS, *key, value, &probes);
}
