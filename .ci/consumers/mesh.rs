use hashmesh_mesh::Result;
use hashmesh_mesh::generate::Random;

fn main() -> Result<()> {
    let mesh = Random { base: 8, levels: 2, ..Random::default() }.generate::<2>(1 << 20)?;
    let area: u32 = mesh.view().cells().map(|cell| 16 >> (2 * cell.level)).sum();
    assert_eq!(area, 32 * 32);
    Ok(())
}
