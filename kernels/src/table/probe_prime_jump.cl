// The twin of `PrimeJump`.
TABLE_FUNCTION Cursor probe_next(Cursor cursor, ulong key, uint groups) {
    cursor.step = 1 + hash_scale(hash_mix(key), groups - 1);
    uint room = groups - cursor.step;
    cursor.group = cursor.group < room ? cursor.group + cursor.step : cursor.group - room;
    return cursor;
}
