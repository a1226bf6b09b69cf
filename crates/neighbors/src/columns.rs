use hashmesh_mesh::{Cell, MeshView};

/// A run of cells whose arrays the compiler knows to have one length, so that loops vectorise.
#[derive(Clone, Copy)]
pub struct Columns<'a, const D: usize> {
    coords: [&'a [u32]; D],
    levels: &'a [u32],
}

impl<'a, const D: usize> Columns<'a, D> {
    #[inline(always)]
    pub fn new(mesh: MeshView<'a, D>, first: usize, len: usize) -> Self {
        let mut coords = mesh.coords();
        for column in &mut coords {
            *column = &column[first..][..len];
        }
        Self { coords, levels: &mesh.levels()[first..][..len] }
    }

    #[inline(always)]
    pub fn get(&self, n: usize) -> Cell<D> {
        Cell { coords: std::array::from_fn(|axis| self.coords[axis][n]), level: self.levels[n] }
    }
}
