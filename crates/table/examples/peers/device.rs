//! The `bucket` kind on the preferred device, with keys, values and results resident there.

use std::error::Error;
use std::time::Instant;

use hashmesh_device::Device;
use hashmesh_table::{DeviceTable, Factory, InsertPath, Spec, Word};
use rayon::prelude::*;

const RUNS: usize = 15;

pub fn report(sizes: &[usize]) -> Result<(), Box<dyn Error>> {
    let device = Device::preferred()?;
    println!("billions per second, from enqueue to finish, on {}", device.info().name);
    println!("   entries bits load  direct insert_all write_all    hit   miss");
    for &entries in sizes {
        measure::<u32>(&device, entries)?;
        measure::<u64>(&device, entries)?;
    }
    Ok(())
}

fn measure<W: Word>(device: &Device, entries: usize) -> hashmesh_table::Result<()> {
    let keys: Vec<W> = (0..2 * entries).into_par_iter().map(crate::key).collect();
    // The absent keys serve as the values too.
    let (stored, others) = (device.upload(&keys[..entries])?, device.upload(&keys[entries..])?);
    let results = device.buffer(entries)?;
    for load in [0.5, 0.9] {
        let mut table =
            Factory::default().device("bucket", &Spec::new(entries).with_load(load), device)?;
        let mut rate =
            |clears: bool, call: &dyn Fn(&mut DeviceTable<W, W>) -> hashmesh_table::Result<()>| {
                let mut times = Vec::new();
                for _ in 0..=RUNS {
                    if clears {
                        table.clear()?.wait()?;
                    }
                    let start = Instant::now();
                    call(&mut table)?;
                    times.push(start.elapsed());
                }
                times[1..].sort();
                table.check().map(|()| entries as f64 / times[1 + RUNS / 2].as_nanos() as f64)
            };
        let [direct, insert] = [InsertPath::Direct, InsertPath::Auto].map(|path| {
            rate(true, &|table| {
                table.set_insert_path(path);
                table.insert_all(&stored, &others).map(|counts| assert_eq!(counts.new, entries))
            })
        });
        let finish = |()| Ok(device.finish()?);
        let write = rate(true, &|table| table.write_all(&stored, &others).and_then(finish))?;
        let hit = rate(false, &|table| table.get_all(&stored, W::MAX, &results).and_then(finish))?;
        assert!(results.to_vec()? == keys[entries..], "a value was lost");
        let miss = rate(false, &|table| table.get_all(&others, W::MAX, &results).and_then(finish))?;
        assert!(results.to_vec()?.iter().all(|&result| result == W::MAX), "a value was invented");
        let (bits, direct, insert) = (8 * size_of::<W>(), direct?, insert?);
        println!(
            "{entries:>10} {bits:>4} {load:>4} {direct:>7.1} {insert:>10.1} {write:>9.1} {hit:>6.1} {miss:>6.1}"
        );
    }
    Ok(())
}
