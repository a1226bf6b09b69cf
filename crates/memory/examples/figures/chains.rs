//! Upload, kernel and download for each piece of an array, with and without waits between them.

use hashmesh_device::{Buffer, args};

use crate::{Result, device, print, time};

const TRIPLE: &str = "kernel void triple(global uint *values) { values[get_global_id(0)] *= 3; }";

pub fn run() -> Result {
    let (device, len) = device("Chains")?;
    let triple = device.program(TRIPLE, "")?.kernel("triple")?;
    // SAFETY: every buffer below is whole groups long, with an element for each work-item.
    let compute =
        |buffer: &Buffer<u32>| unsafe { triple.enqueue(buffer.len(), 64, &args![buffer]) };
    for (pieces, piece) in [(256, 1024), (32, len / 32), (16, len / 4)] {
        let mut input = device.pinned::<u32>(pieces * piece)?;
        input.iter_mut().zip(0..).for_each(|(value, n)| *value = n);
        let mut output = device.pinned::<u32>(input.len())?;
        let mut buffers = [device.buffer(piece)?, device.buffer(piece)?, device.buffer(piece)?];
        let mut measure =
            |how, run: &mut dyn FnMut(&mut [u32]) -> hashmesh_device::Result<()>| -> Result {
                output.fill(0);
                let nanoseconds = time(|| Ok(run(&mut output)?))?;
                assert!(output.iter().zip(&*input).all(|(&result, &value)| result == 3 * value));
                let what = format!("{pieces} pieces of {} KiB, {how}", piece / 256);
                print(&what, nanoseconds / 1e3 / pieces as f64, "us/piece");
                Ok(())
            };
        let buffer = &buffers[0];
        measure("blocking", &mut |output| {
            input.chunks(piece).zip(output.chunks_mut(piece)).try_for_each(|(input, output)| {
                buffer.write(0, input)?;
                compute(buffer)?;
                buffer.read(0, output)
            })
        })?;
        measure("chained", &mut |output| {
            device.chain(|chain| {
                input.chunks(piece).zip(output.chunks_mut(piece)).try_for_each(|(input, output)| {
                    chain.write(buffer, 0, input)?;
                    compute(buffer)?;
                    chain.read(buffer, 0, output)
                })
            })
        })?;
        measure("overlapped", &mut |output| {
            device.chain(|chain| {
                // Each piece is uploaded in one step, computed in the next and read in the third.
                let (mut inputs, mut outputs) = (input.chunks(piece), output.chunks_mut(piece));
                for step in 0..pieces + 2 {
                    let [done, current, next] = &mut buffers;
                    let results = (step >= 2).then(|| outputs.next()).flatten().unwrap_or_default();
                    let work =
                        || if (1..=pieces).contains(&step) { compute(current) } else { Ok(()) };
                    chain.write_during(next, 0, inputs.next().unwrap_or_default(), || {
                        chain.read_during(done, 0, results, work)
                    })?;
                    buffers.rotate_left(1);
                }
                Ok(())
            })
        })?;
    }
    Ok(())
}
