// The twin of `Mix`.
TABLE_FUNCTION uint hash_home(ulong key, uint groups, ulong salt, ulong unused_b, ulong unused_c) {
    return hash_scale(hash_mix(key ^ (key >> 32) ^ salt), groups);
}
