use hashmesh_neighbors::hashmesh_mesh::{Grid, MeshView};
use hashmesh_neighbors::{Result, neighbors};

fn main() -> Result<()> {
    let (i, j, level) = ([0, 2, 3, 2, 3], [0, 0, 0, 1, 1], [0, 1, 1, 1, 1]);
    let mesh = MeshView::new(Grid::new([2, 1], [false; 2])?, [&i, &j], &level)?;
    assert_eq!(neighbors(mesh)?[..8], [0, 1, 0, 0, 0, 2, 1, 3]);
    Ok(())
}
