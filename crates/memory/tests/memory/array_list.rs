//! Array lists, against the same items made on the host.

use std::fmt::Debug;

use bytemuck::Pod;
use hashmesh_device::{Device, Kernel, args, for_tests};
use hashmesh_memory::{ArrayList, Error, Heap, LIST_SOURCE};
use rand::{RngExt, SeedableRng};

use crate::Random;

/// Twelve bytes, so that pages have room left over.
type Item = [u32; 3];
const PER_PAGE: usize = Heap::PAGE_BYTES / size_of::<Item>();

const KERNELS: &str = "
    typedef struct { uint source, number, index; } Item;

    static void fill(ListRun run) {
        global Item *item;
        for (uint n = 0; (item = list_next(&run)); n++) {
            *item = (Item){get_global_id(0), n, run.next - 1};
        }
    }
    kernel void append(global Heap *heap, global List *first, global List *second,
                       local uint *scratch, uint len, global const uint2 *counts) {
        uint2 count = get_global_id(0) < len ? counts[get_global_id(0)] : (uint2)0;
        fill(list_grow(heap, first, count.x, scratch));
        fill(list_grow(heap, second, count.y, scratch));
    }
    kernel void read_sources(global Heap *heap, global const List *list, global uint *sources) {
        global const Item *item = list_at(heap, list, get_global_id(0));
        sources[get_global_id(0)] = item ? item->source : ~list_len(list);
    }";

fn kernel(device: &Device, name: &str) -> Kernel {
    device.program(&[LIST_SOURCE, KERNELS].concat(), "").unwrap().kernel(name).unwrap()
}

fn two_lists(device: &Device, pages: usize) -> [ArrayList<Item>; 2] {
    let heap = Heap::new(device, pages * Heap::PAGE_BYTES).unwrap();
    [(); 2].map(|()| ArrayList::new(&heap).unwrap())
}

/// Work-item `n` appends `counts[n][0]` items to the first list and `counts[n][1]` to the second.
fn append([first, second]: &[ArrayList<Item>; 2], counts: &[[u32; 2]], group: usize) {
    let (heap, len) = (first.heap(), counts.len());
    let (append, counts) = (kernel(heap.device(), "append"), heap.device().upload(counts).unwrap());
    let group = group.min(append.max_group_size());
    let args = args![heap, first, second, first.scratch(group), len as u32, &counts];
    // SAFETY: the kernel reads `len` counts, and writes only the items that the lists give it.
    unsafe { append.enqueue(len, group, &args) }.unwrap();
}

/// Each item is there once, at the index it was told, and straight after its forerunner.
fn check(list: &ArrayList<Item>, counts: impl Iterator<Item = u32>) {
    let items = list.to_vec().unwrap();
    for (index, &[source, number, told]) in items.iter().enumerate() {
        assert_eq!(told as usize, index);
        assert!(number == 0 || items[index - 1][..2] == [source, number - 1]);
    }
    let mut found: Vec<_> = items.iter().map(|item| (item[0], item[1])).collect();
    found.sort_unstable();
    let expected =
        (0..).zip(counts).flat_map(|(source, count)| (0..count).map(move |n| (source, n)));
    assert!(found.into_iter().eq(expected));
}

#[test]
fn any_group_size_and_request_size_work_in_a_heap_with_no_page_to_spare() {
    let Some(device) = for_tests() else { return };
    let mut random = Random::seed_from_u64(1);
    for group in [1, 7, 35, 256, 1024] {
        let mut counts: Vec<[u32; 2]> =
            (0..1100).map(|_| [random.random_range(0..4), random.random_range(0..2)]).collect();
        counts[300..600].fill([0, 0]);
        counts[77] = [3 * PER_PAGE as u32 + 1, 900];
        let total = |list: usize| counts.iter().map(|count| count[list] as usize).sum::<usize>();
        let pages = total(0).div_ceil(PER_PAGE) + total(1).div_ceil(PER_PAGE);
        let lists = two_lists(&device, pages);
        append(&lists, &counts, group);
        for (n, list) in lists.iter().enumerate() {
            check(list, counts.iter().map(|count| count[n]));
        }
        assert_eq!(lists[0].heap().used_bytes().unwrap(), lists[0].heap().bytes());
    }
}

#[test]
fn kernels_read_by_index_and_get_null_past_the_end() {
    let Some(device) = for_tests() else { return };
    let lists = two_lists(&device, 5);
    for _ in 0..2 {
        append(&lists, &[[20, 9]; 70], 7);
    }
    let sources = device.buffer::<u32>(2807).unwrap();
    let args = args![lists[0].heap(), &lists[0], &sources];
    // SAFETY: `sources` has an element for each work-item.
    unsafe { kernel(&device, "read_sources").enqueue(2807, 7, &args) }.unwrap();
    let expected = lists[0].to_vec().unwrap().into_iter().map(|item| item[0]).chain([!2800; 7]);
    assert!(sources.to_vec().unwrap().into_iter().eq(expected));
}

#[test]
fn exhaustion_is_reported_and_harms_no_earlier_item() {
    let Some(device) = for_tests() else { return };
    let lists = two_lists(&device, 3);
    append(&lists, &[[2, 1]; 100], 7);
    append(&lists, &[[50, 0]; 100], 7);
    let heap_bytes = 3 * Heap::PAGE_BYTES as u64;
    // The last free page goes to whichever group asks first.
    let errors = [1, 2].map(|pages| Error::HeapExhausted { heap_bytes, kept: pages * PER_PAGE });
    assert!(errors.contains(&lists[0].to_vec().unwrap_err()));
    check(&lists[1], [1; 100].into_iter());
    lists[0].truncate(200).unwrap();
    check(&lists[0], [2; 100].into_iter());
    assert_eq!(lists[0].heap().used_bytes().unwrap(), 2 * Heap::PAGE_BYTES);

    // Clearing one list makes room for the other.
    lists.iter().for_each(|list| list.clear().unwrap());
    append(&lists, &[[0, 3 * PER_PAGE as u32]], 7);
    check(&lists[1], [3 * PER_PAGE as u32].into_iter());
    assert!(lists[0].is_empty().unwrap());
    append(&lists, &[[0, 1]], 7);
    assert_eq!(lists[1].len(), Err(Error::HeapExhausted { heap_bytes, kept: 3 * PER_PAGE }));
}

#[test]
fn requests_that_overflow_32_bits_are_exhaustion_too() {
    let Some(device) = for_tests() else { return };
    for (count, group) in [(1 << 31, 1), (1 << 31, 7), (u32::MAX, 35)] {
        let lists = two_lists(&device, 2);
        append(&lists, &[[0, 5]], group);
        append(&lists, &[[count, 0]; 2], group);
        assert!(matches!(lists[0].len(), Err(Error::HeapExhausted { .. })));
        check(&lists[1], [5].into_iter());
    }
}

fn collects<F: Pod + PartialEq + Debug>(heap: &Heap, len: usize, values: [F; 3]) {
    let mut random = Random::seed_from_u64(len as u64);
    let flags: Vec<F> = (0..len).map(|_| values[random.random_range(0..3)]).collect();
    let (buffer, list) = (heap.device().upload(&flags).unwrap(), ArrayList::new(heap).unwrap());
    list.append_flagged(&buffer).unwrap();
    let split = list.len().unwrap();
    list.append_matching(&buffer, values[2]).unwrap();
    let mut found = list.to_vec().unwrap();
    let (set, matching) = found.split_at_mut(split);
    for (found, wanted) in [(set, &values[1..]), (matching, &values[2..])] {
        found.sort_unstable();
        let expected = (0..len as u32).filter(|&n| wanted.contains(&flags[n as usize]));
        assert!(found.iter().copied().eq(expected), "{len} flags of {values:?}");
    }
}

#[test]
fn flagged_indices_are_collected_and_dropped_lists_free_their_pages() {
    let Some(device) = for_tests() else { return };
    let heap = Heap::new(&device, 3 * Heap::PAGE_BYTES).unwrap();
    for len in [0, 1, 17, 9001] {
        collects(&heap, len, [0i8, 1, -1]);
        collects(&heap, len, [0u32, 1 << 31, 256]);
    }
    collects(&heap, 50, [0u64, 1 << 32, 1]);
    assert_eq!(heap.used_bytes().unwrap(), 0);
    assert!(matches!(Heap::new(&device, usize::MAX), Err(Error::Device(_))));
}
