use hashmesh_table::{Factory, Result, Spec};

fn main() -> Result<()> {
    let mut table = Factory::default().host::<u64, u32>("auto", &Spec::new(100))?;
    table.insert_all(&[10, 1 << 40], &[1, 2])?;
    assert_eq!((table.get(1 << 40), table.get(11)), (Some(2), None));
    Ok(())
}
