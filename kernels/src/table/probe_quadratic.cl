// The twin of `Quadratic`.
TABLE_FUNCTION Cursor probe_next(Cursor cursor, ulong key, uint groups) {
    uint ring = UINT_MAX >> clz((groups - 1) | 1);
    do cursor.group = (cursor.group + ++cursor.step) & ring;
    while (cursor.group >= groups);
    return cursor;
}
