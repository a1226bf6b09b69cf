typedef UNIT Unit;

// One work-item for each of the `count` units of `target`, in rows of `width` units.
kernel void gather_rows(ulong count, ulong width, global const uint *order,
                        global const Unit *source, global Unit *target) {
    ulong n = get_global_id(0);
    if (n >= count) return;
    ulong row = width == 1 ? n : n / width;
    target[n] = source[order[row] * width + (n - row * width)];
}

#ifdef INDICES
kernel void map_indices(ulong count, ulong rows, global const uint *inverse,
                        global const Unit *source, global Unit *target) {
    ulong n = get_global_id(0);
    if (n < count) target[n] = source[n] < rows ? inverse[source[n]] : source[n];
}
#endif
