use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::Duration;

use opencl3::command_queue::CommandQueue;
use opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};

use crate::{Device, Error, args, for_tests};

const TRIPLE: &str = "kernel void triple(global uint *values) { values[get_global_id(0)] *= 3; }";

/// Holds up `queue` until `work` calls its argument. Gives whether it did so itself:
/// had it waited for the device first, only the deadline would have freed it.
fn with_queue_held(device: &Device, queue: &CommandQueue, work: impl FnOnce(&dyn Fn())) -> bool {
    let gate = Event::new(create_user_event(device.opened.context.get()).unwrap());
    // SAFETY: the event is live.
    unsafe { queue.enqueue_barrier_with_wait_list(&[gate.get()]) }.unwrap();
    let (release, released) = mpsc::channel();
    let keeper = std::thread::spawn(move || {
        let asked = released.recv_timeout(Duration::from_secs(60)).is_ok();
        // Whatever fails to wait for the queue gets the chance to run ahead of it.
        std::thread::sleep(Duration::from_millis(50));
        set_user_event_status(gate.get(), CL_COMPLETE).unwrap();
        asked
    });
    work(&|| release.send(()).unwrap_or_default());
    keeper.join().unwrap()
}

#[test]
fn a_pipeline_is_queued_whole_before_any_of_it_runs() {
    const PIECE: usize = 1 << 14;
    let Some(device) = for_tests() else { return };
    let triple = device.program(TRIPLE, "").unwrap().kernel("triple").unwrap();
    let [mut input, mut output] = [(); 2].map(|()| device.pinned::<u32>(9 * PIECE).unwrap());
    input.iter_mut().zip(0..).for_each(|(value, n)| *value = n);
    let mut buffers = [(); 3].map(|()| device.upload(&[0u32; PIECE]).unwrap());
    let never_waited = with_queue_held(&device, &device.opened.queue, |release| {
        let (mut inputs, mut outputs) = (input.chunks(PIECE), output.chunks_mut(PIECE));
        let queued = device.chain(|chain| {
            chain.write(&buffers[1], 0, inputs.next().unwrap())?;
            for step in 0..9 {
                let [done, current, next] = &mut buffers;
                let results = if step > 0 { outputs.next().unwrap() } else { &mut [] };
                // SAFETY: the buffer has an element for each work-item.
                let compute = || unsafe { triple.enqueue(PIECE, 64, &args![&*current]) };
                chain.write_during(next, 0, inputs.next().unwrap_or_default(), || {
                    chain.read_during(done, 0, results, compute)
                })?;
                buffers.rotate_left(1);
            }
            chain.read(&buffers[0], 0, outputs.next().unwrap()).map(|()| release())
        });
        queued.unwrap();
    });
    assert!(never_waited);
    assert!(output.iter().zip(&*input).all(|(&result, &value)| result == 3 * value));
}

#[test]
fn later_commands_wait_for_a_transfer_on_a_side_queue() {
    let Some(device) = for_tests() else { return };
    let [mut buffer, copy] = [(); 2].map(|()| device.upload(&[0u8]).unwrap());
    let mut input = device.pinned::<u8>(1).unwrap();
    input[0] = 7;
    let queued = device.chain(|chain| {
        let uploads = chain.fork(&device.caches.side_queues.upload)?;
        Ok::<_, Error>(with_queue_held(&device, uploads, |release| {
            chain.write_during(&mut buffer, 0, &input, || Ok::<_, Error>(())).unwrap();
            copy.copy_from(0, &buffer, 0..1).unwrap();
            device.opened.queue.flush().unwrap();
            release();
        }))
    });
    assert_eq!((queued, copy.to_vec()), (Ok(true), Ok(vec![7])));
}

#[test]
fn an_error_or_a_panic_still_waits_for_the_transfers() {
    let Some(device) = for_tests() else { return };
    let buffer = device.upload(&[7u8]).unwrap();
    for panics in [false, true] {
        let mut output = device.pinned::<u8>(1).unwrap();
        with_queue_held(&device, &device.opened.queue, |release| {
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                device.chain(|chain| {
                    chain.read(&buffer, 0, &mut output)?;
                    release();
                    if panics {
                        std::panic::resume_unwind(Box::new(()));
                    }
                    chain.write(&buffer, 1, &[1])
                })
            }));
            assert_eq!(*output, [7]);
            assert_eq!(matches!(outcome, Ok(Err(Error::OutOfBounds { .. }))), !panics);
        });
    }
}
