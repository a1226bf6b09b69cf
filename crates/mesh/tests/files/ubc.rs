use hashmesh_mesh::AnyMesh;
use hashmesh_mesh::files::Format;

use crate::{assert_refused, parse, rows};

pub const SAMPLE: &str =
    "! survey\r\n4 2 2 ! grid\r\n10 20 0\r\n5 5 2.5\r\n2\r\n1 1 1 2\r\n4 1 1 1\r\n";

#[test]
fn the_last_axis_counts_down_from_the_top() {
    for format in [Format::Ubc, Format::Text] {
        let mesh = parse(format, SAMPLE).unwrap();
        assert_eq!(rows(&mesh), [[0, 0, 0, 0], [3, 0, 1, 1]]);
        let AnyMesh::Three(mesh) = mesh else { panic!("the corner has three coordinates") };
        assert_eq!(mesh.view().grid().dims(), [2, 1, 1]);
        assert_eq!(mesh.placement().origin(), [10.0, 20.0, -5.0]);
    }
}

#[test]
fn broken_files_name_line_and_cause() {
    for (from, to, cause) in [
        ("4 1 1 1", "", "line 5: the head promises 2 cells, but 1 follow"),
        ("\n2\r", "\n99999999999\r", "line 5: the head promises"),
        ("\n2\r", "\n2 5.0\r", "line 5: expected an OcTree mesh's cell count"),
        ("4 2 2", "4 0 2", "line 2: a 2x0x1 grid"),
        ("4 2 2", "4194304 4194304 4194304", "line 2: the finest grid is over"),
        ("5 5 2.5", "5 5 0", "not positive"),
        ("4 1 1 1", "4 1 1 2", "line 7: a cell 2 wide cannot start at i = 4"),
        ("4 1 1 1", "4 1 0 1", "cannot start at k = 0"),
        ("4 1 1 1", "1 1 1 4", "the width 4 is not a power of two up to 2"),
        ("4 1 1 1", "4 1 1", "expected 3 indices and a width"),
        ("4 1 1 1", "4 1 1 1 1", "expected 3 indices and a width"),
    ] {
        assert_refused(Format::Ubc, SAMPLE.replace(from, to), cause);
    }
}
