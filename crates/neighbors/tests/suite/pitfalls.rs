//! Meshes on which other neighbour finders have gone wrong. Each is also held to the oracle.

use hashmesh_mesh::{Cell, Grid, Mesh};
use hashmesh_neighbors::{Contact, Options, neighbors};

use crate::meshes::{Sketch, cell};
use crate::oracle;
use crate::properties::assert_exact;
use crate::sides::{Answers, all_methods, indexers, runners};

const LEFT: u32 = 0;
const RIGHT: u32 = 1;
const BOTTOM: u32 = 2;
const TOP: u32 = 3;

fn exact<const D: usize>(sketch: &Sketch<D>) -> Answers {
    assert_exact(&mut indexers(), sketch.mesh().view())
}

fn assert_touching<const D: usize>(
    sketch: &Sketch<D>,
    from: &[u32],
    direction: u32,
    to: &[&[u32]],
) {
    let (contacts, from) = (exact(sketch).contacts, sketch.row(from));
    let found = contacts.iter().filter(|c| c[..2] == [from, direction]).map(|c| c[2]);
    let mut expected: Vec<_> = to.iter().map(|cell| sketch.row(cell)).collect();
    expected.sort_unstable();
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

fn refined_point(level: u32) -> Mesh<2> {
    let point = Sketch::closed([8, 8]).drill(27, level, || 2).balanced();
    // The same cells in the far corner of a 256×256 grid, where keys are largest.
    let moved =
        |Cell { coords, level }| Cell { coords: coords.map(|c: u32| c + (248 << level)), level };
    let mut whole = Sketch::closed([256, 256]);
    whole.cells.retain(|cell| cell.coords.iter().any(|&c| c < 248));
    whole.cells.extend(point.cells.into_iter().map(moved));
    whole.mesh()
}

#[test]
fn keys_do_not_wrap_on_deep_meshes() {
    let options = Options::default();
    for level in [9, 16, 20] {
        let mesh = refined_point(level);
        let expected = runners(&["kdtree"], &options)[0].table(mesh.view()).unwrap();
        for mut runner in
            runners(&["auto", "corner/proth", "seven/linear", "corner/hashbrown"], &options)
        {
            assert!(runner.table(mesh.view()).unwrap() == expected, "{}", runner.name);
        }
    }
}

#[test]
fn a_bare_array_too_large_is_refused_with_its_size() {
    let mesh = refined_point(16);
    for mut runner in runners(&["fill", "perimeter", "seven", "corner"], &Options::default()) {
        let error = runner.table(mesh.view()).unwrap_err();
        assert!(
            error.is_refusal()
                && error.to_string().contains(&format!("needs {} bytes", 4u64 << 48))
        );
    }
    let options = Options { memory_budget: Some(1 << 20), ..Options::default() };
    for mut runner in
        runners(&["fill/linear", "corner/perfect", "corner/proth", "kdtree"], &options)
    {
        assert!(runner.table(mesh.view()).unwrap_err().is_refusal(), "{}", runner.name);
    }
}

#[test]
fn the_deepest_levels_work_and_the_next_is_refused() {
    for child in [0, 5, 7] {
        let mut cube = Sketch::coarse([1, 1, 1], [false, true, false]).drill(0, 21, || child);
        exact(&cube);
        exact(&Sketch::coarse([1, 1], [true, false]).drill(0, 31, || child % 4));
        cube.split(cube.cells.len() - 1);
        assert!(matches!(
            Mesh::from_cells(cube.grid, cube.cells),
            Err(hashmesh_mesh::Error::TooDeep { .. })
        ));
    }
}

#[test]
fn a_huge_grid_may_hold_a_few_cells() {
    let far = (1 << 31) - 1;
    let cells = [[0, far, 0], [far, far, 0], [far, far - 1, 0]].map(|row| cell(&row)).to_vec();
    let sketch = Sketch { grid: Grid::new([1 << 31; 2], [true; 2]).unwrap(), cells };
    assert_touching(&sketch, &[0, far, 0], LEFT, &[&[far, far, 0]]);
    // Extents just over a power of two take the most key bits.
    for dims in [[1 << 31, 1 << 31, 2], [(1 << 30) + 1, (1 << 30) + 1, 7], [17, 17, 17], [5, 5, 9]]
    {
        let grid = Grid::new(dims, [true; 3]).unwrap();
        let (level, last) = (grid.max_level(), grid.extent(grid.max_level()).map(|n| n - 1));
        let cells = [last, [0, last[1], last[2]], [0; 3]].map(|coords| Cell { coords, level });
        exact(&Sketch { grid, cells: cells.to_vec() });
    }
}

#[test]
fn a_hole_at_the_first_read_does_not_hide_the_neighbour() {
    let sketch = Sketch::closed([2, 1]).refine(&[1, 0, 0]).without(&[2, 0, 1]);
    assert_eq!(exact(&sketch).table[RIGHT as usize], sketch.row(&[2, 1, 1]));
}

#[test]
fn reused_scratch_gives_no_stale_cells() {
    let large = Sketch::closed([9, 9]).refine(&[1, 1, 0]).refine(&[8, 8, 0]);
    let small = Sketch::closed([4, 3]).refine(&[2, 1, 0]);
    let holed = small.clone().without(&[4, 2, 1]).without(&[1, 1, 0]);
    for mut runner in runners(&all_methods(), &Options::default()) {
        for (sketch, may_refuse) in
            [(&large, false), (&small, false), (&holed, true), (&large, false)]
        {
            let mesh = sketch.mesh();
            let expected =
                oracle::table(mesh.view(), &oracle::contacts(mesh.view(), Contact::Faces));
            match runner.table(mesh.view()) {
                Ok(table) => assert_eq!(table, expected, "{}", runner.name),
                Err(_) => assert!(may_refuse && runner.method.pattern().needs_complete()),
            }
        }
    }
}

#[test]
fn a_jump_beside_a_balanced_looking_lower_neighbour_is_seen() {
    let sketch = Sketch::closed([2, 1]).refine(&[1, 0, 0]).refine(&[2, 1, 1]);
    assert_touching(&sketch, &[0, 0, 0], RIGHT, &[&[2, 0, 1], &[4, 2, 2], &[4, 3, 2]]);
    for mut runner in runners(&["seven", "corner"], &Options::default()) {
        assert!(runner.table(sketch.mesh().view()).unwrap_err().to_string().contains("2:1"));
    }
}

#[test]
fn periodic_neighbours_are_neither_false_nor_repeated() {
    let sketch = Sketch::coarse([2, 2], [true; 2]).refine(&[0, 0, 0]);
    assert_touching(&sketch, &[1, 0, 0], LEFT, &[&[1, 0, 1], &[1, 1, 1]]);
    assert_touching(&sketch, &[1, 0, 0], RIGHT, &[&[0, 0, 1], &[0, 1, 1]]);
    assert_touching(&sketch, &[1, 0, 0], BOTTOM, &[&[1, 1, 0]]);
    assert_touching(&sketch, &[1, 0, 0], TOP, &[&[1, 1, 0]]);
}

#[test]
fn a_period_need_not_be_a_power_of_two() {
    let sketch = Sketch::coarse([3, 1], [true, false]).refine(&[2, 0, 0]);
    assert_touching(&sketch, &[0, 0, 0], LEFT, &[&[5, 0, 1], &[5, 1, 1]]);
}

#[test]
fn balance_counts_the_periodic_seam() {
    for periodic in [false, true] {
        let sketch =
            Sketch::coarse([2, 1], [periodic, false]).refine(&[0, 0, 0]).refine(&[0, 0, 1]);
        assert_eq!(exact(&sketch).balanced, !periodic);
    }
}

#[test]
fn one_periodic_cell_meets_itself_and_its_children_meet_at_every_corner() {
    let single = Sketch::coarse([1, 1], [true, false]);
    assert_touching(&single, &[0, 0, 0], LEFT, &[&[0, 0, 0]]);
    assert_touching(&single, &[0, 0, 0], BOTTOM, &[]);
    let sketch = Sketch::coarse([1, 1], [true; 2]).refine(&[0, 0, 0]);
    (4..8).for_each(|corner| assert_touching(&sketch, &[0, 0, 1], corner, &[&[1, 1, 1]]));
}

#[test]
fn corners_meet_across_a_hanging_edge() {
    let sketch = Sketch::closed([2, 2, 1]).refine(&[0, 0, 0, 0]).refine(&[1, 1, 0, 0]);
    let corner = Contact::Corners.directions().iter().position(|&d| d == [1, 1, 1]).unwrap();
    assert_touching(&sketch, &[1, 1, 0, 1], corner as u32, &[&[2, 2, 1, 1]]);
}

#[test]
fn face_balance_is_not_corner_balance() {
    let sketch = Sketch::closed([2, 2])
        .refine(&[0, 0, 0])
        .refine(&[1, 0, 0])
        .refine(&[0, 1, 0])
        .refine(&[1, 1, 1]);
    let report = exact(&sketch).report;
    let corner = report.corner_imbalance.unwrap();
    assert_eq!(report.face_imbalance, None);
    assert_eq!((corner.fine, corner.coarse), (sketch.row(&[3, 3, 2]), sketch.row(&[1, 1, 0])));
}

#[test]
fn a_duplicate_and_an_overlap_name_both_rows() {
    for (extra, message) in [
        ([0, 0, 0], "rows 0 and 2 are duplicates: both hold cell (0, 0, level 0)"),
        ([0, 0, 1], "rows 0 and 2 overlap: cell (0, 0, level 0) holds cell (0, 0, level 1)"),
        (
            [9, 1 << 19, 20],
            "rows 0 and 2 overlap: cell (0, 0, level 0) holds cell (9, 524288, level 20)",
        ),
    ] {
        let mut sketch = Sketch::closed([2, 1]);
        sketch.cells.push(cell(&extra));
        assert_eq!(neighbors(sketch.mesh().view()).unwrap_err().to_string(), message);
        for mut runner in runners(&["auto", "fill"], &Options::default()) {
            assert_eq!(runner.table(sketch.mesh().view()).unwrap_err().to_string(), message);
        }
    }
}

#[test]
fn odd_grids_one_cell_and_no_cells() {
    let sketch = Sketch::closed([5, 3, 2]);
    assert_eq!(exact(&sketch).table[6 * 7..6 * 8], [6, 8, 2, 12, 7, 22]);
    assert_eq!(exact(&Sketch::closed([1, 1])).table, [0; 4]);
    let nothing = Sketch::closed([1, 1]).without(&[0, 0, 0]);
    assert_eq!(exact(&nothing).report.uncovered, 1);
    for mut runner in runners(&["auto", "brute", "kdtree"], &Options::default()) {
        assert_eq!(runner.table(nothing.mesh().view()).unwrap(), []);
    }
}
