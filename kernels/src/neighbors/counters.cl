// The numbers that building and checking report. `Counters` in `check.rs` is the twin.

#define LEVELS 32
// The counters that follow the cells of each level.
#define FAULTS LEVELS
#define JUMPS (LEVELS + 1)
#define TILE_CHANGES (LEVELS + 2)
#define OPENED (LEVELS + 3)
#define COUNTERS (LEVELS + 4)
// These two follow in global memory only.
#define HASHED_TILES COUNTERS
#define CROWDED (COUNTERS + 1)
