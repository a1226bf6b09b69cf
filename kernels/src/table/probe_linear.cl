// The twin of `Linear`.
TABLE_FUNCTION Cursor probe_next(Cursor cursor, ulong key, uint groups) {
    cursor.group = cursor.group + 1 < groups ? cursor.group + 1 : 0;
    return cursor;
}
