// The twin of `Modular`: ((a * key + b) mod P) mod groups.

#define MODULAR_P ((1UL << 61) - 1)

TABLE_FUNCTION ulong modular_fold(ulong x) {
    return (x & MODULAR_P) + (x >> 61);
}

TABLE_FUNCTION uint hash_home(ulong key, uint groups, ulong a, ulong b, ulong reciprocal) {
    ulong sum = modular_fold(modular_fold(a * key) + modular_fold(mul_hi(a, key) << 3) + b);
    ulong residue = min(sum, sum - MODULAR_P);
    ulong rest = residue - mul_hi(residue, reciprocal) * groups;
    return (uint)min(rest, rest - groups);
}
