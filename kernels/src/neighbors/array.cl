// One row for each finest position, with NONE where nothing was written since a clear.

#define TABLE_PARAMS global uint *restrict array
#define TABLE_ARGS array

INLINE void table_write(TABLE_PARAMS, ulong key, uint row) {
    array[key] = row;
}

INLINE uint table_get_or(TABLE_PARAMS, ulong key, uint absent) {
    return array[key];
}
