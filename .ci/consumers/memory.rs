use hashmesh_memory::{Registry, Result};

fn main() -> Result<()> {
    let mut fields = Registry::with_budget(1 << 20);
    fields.adopt("height", vec![2.0f64, 3.0])?;
    assert_eq!(fields.get(fields.find::<f64>("height")?)?, [2.0, 3.0]);
    Ok(())
}
