//! Uses a table from OpenCL kernels of your own: one kernel picks an owner for each cell of a sparse
//! grid that holds particles, and another tells every particle its cell's owner.
//!
//! `cargo run --release -p hashmesh-table --example own_kernel`

use std::collections::HashSet;
use std::error::Error;

use hashmesh_device::{Device, args};
use hashmesh_table::{Factory, Spec};

const KERNELS: &str = "
    ulong cell_of(uint2 position) {
        return upsample(position.y / 16, position.x / 16);
    }

    kernel void claim(TABLE_PARAMS, uint count, global const uint2 *positions) {
        uint particle = get_global_id(0);
        if (particle < count) table_insert_if_absent(TABLE_ARGS, cell_of(positions[particle]), particle);
    }

    kernel void find(TABLE_PARAMS, uint count, global const uint2 *positions, global uint *owners) {
        uint particle = get_global_id(0);
        if (particle < count) owners[particle] = table_get_or(TABLE_ARGS, cell_of(positions[particle]), UINT_MAX);
    }";

fn main() -> Result<(), Box<dyn Error>> {
    let count = 100_000u32;
    let positions: Vec<[u32; 2]> = (0..count).map(|n| [n % 4001 * 3, n / 11 * 7]).collect();

    let device = Device::preferred()?;
    let mut table =
        Factory::default().device::<u64, u32>("auto", &Spec::new(positions.len()), &device)?;
    let program = device.program(&[table.source(), KERNELS].concat(), "")?;
    let (on_device, owners) = (device.upload(&positions)?, device.buffer::<u32>(positions.len())?);

    let args = [&table.write_args()?[..], &args![count, &on_device]].concat();
    // SAFETY: the kernel reads `count` positions.
    unsafe { program.kernel("claim")?.enqueue(positions.len(), 64, &args) }?;
    table.check()?;

    let args = [&table.read_args()[..], &args![count, &on_device, &owners]].concat();
    // SAFETY: the kernel reads `count` positions and writes as many owners.
    unsafe { program.kernel("find")?.enqueue(positions.len(), 64, &args) }?;

    let cells: Vec<_> = positions.iter().map(|position| position.map(|axis| axis / 16)).collect();
    assert!(
        owners
            .to_vec()?
            .into_iter()
            .zip(&cells)
            .all(|(owner, cell)| cells[owner as usize] == *cell)
    );
    assert_eq!(table.len()?, cells.iter().collect::<HashSet<_>>().len());
    println!("{count} particles lie in {} cells, on {}", table.len()?, device.info().name);
    Ok(())
}

#[test]
fn it_runs() {
    if hashmesh_device::for_tests().is_some() {
        main().unwrap();
    }
}
