//! Positions along space-filling curves.
//!
//! A curve is a state machine: an orientation and a child give the child's rank and orientation.
//! A table takes six bits of a position at a time, which is three levels in 2D and two in 3D.

/// A path through the least square or cube of 2^n coarse cells that holds the grid, from its origin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Curve {
    /// Z-order, or Morton order, with x least significant.
    ZOrder,
    /// The Hilbert curve. Where a mesh fills that square or cube, consecutive cells share a face.
    Hilbert,
}

pub(crate) const STEP_BITS: u32 = 6;

pub(crate) struct CurveTable<const D: usize> {
    /// By orientation, then by the bits of each axis in turn: the next orientation and the rank.
    entries: Vec<[u8; 2]>,
}

impl<const D: usize> CurveTable<D> {
    pub const STEP_LEVELS: u32 = STEP_BITS / D as u32;

    pub fn new(curve: Curve) -> Self {
        let entry = |number: u32| {
            let (mut orientation, mut ranks) = (number >> STEP_BITS, 0);
            for level in (0..Self::STEP_LEVELS).rev() {
                let bit = |axis: u32| (number >> (axis * Self::STEP_LEVELS + level) & 1) << axis;
                let mut rank = (0..D as u32).map(bit).sum();
                if curve == Curve::Hilbert {
                    (orientation, rank) = hilbert_step(D as u32, orientation, rank);
                }
                ranks = ranks << D | rank;
            }
            [orientation as u8, ranks as u8]
        };
        Self { entries: (0..(D as u32) << D << STEP_BITS).map(entry).collect() }
    }

    /// The place along the curve of a position whose coordinates have `steps * STEP_LEVELS` bits.
    #[inline(always)]
    pub fn key(&self, position: [u64; D], steps: u32) -> u128 {
        let (mut orientation, mut key) = (0, 0);
        for step in (0..steps).rev() {
            let entry = position.iter().rev().fold(u64::from(orientation), |entry, coord| {
                let bits = coord >> (step * Self::STEP_LEVELS) & ((1 << Self::STEP_LEVELS) - 1);
                entry << Self::STEP_LEVELS | bits
            });
            let [next, ranks] = self.entries[entry as usize];
            (orientation, key) = (next, key << STEP_BITS | u128::from(ranks));
        }
        key
    }
}

/// The orientation and rank of `child`. An orientation is the axis along which the curve crosses a
/// cell, above `dim` bits for the corner where it enters. Turned back to the standard orientation,
/// the children follow the Gray code.
fn hilbert_step(dim: u32, orientation: u32, child: u32) -> (u32, u32) {
    let corners = (1 << dim) - 1;
    let rotate_left = |bits: u32, by: u32| (bits << by | bits >> (dim - by)) & corners;
    let (axis, entrance) = (orientation >> dim, orientation & corners);
    let code = rotate_left(child ^ entrance, dim - axis - 1);
    let rank = code ^ code >> 1 ^ code >> 2;
    let (child_entrance, child_axis) = match rank {
        0 => (0, 0),
        _ => {
            let even = (rank - 1) & !1;
            (even ^ even >> 1, ((rank - 1) | 1).trailing_ones())
        }
    };
    let next_axis = (axis + child_axis + 1) % dim;
    (next_axis << dim | entrance ^ rotate_left(child_entrance, axis + 1), rank)
}
