use std::fs;

use hashmesh_mesh::files::{self, GridOptions};
use hashmesh_mesh::generate::{Fronts, Random};
use hashmesh_mesh::{AnyMesh, Error};

#[test]
fn large_meshes_survive_a_round_trip() {
    let folder = tempfile::tempdir().unwrap();
    let mesh = || Random { base: 128, levels: 4, ..Random::default() }.generate(u64::MAX).unwrap();
    for name in ["mesh.csv", "mesh.NPY"] {
        let path = folder.path().join(name);
        files::write(&path, &mesh()).unwrap();
        assert!(files::read(&path, &GridOptions::default()).unwrap() == AnyMesh::Two(mesh()));
    }
}

#[test]
fn a_table_is_plain_text() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    files::write_table(&path, &["a", "b"], &[0, u32::MAX, 7, 10]).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "a,b\n0,4294967295\n7,10\n");
    assert!(files::write_table(&path, &["a", "b"], &[1]).is_err());
    let error = files::write_table(folder.path().join("table.xlsx"), &["a"], &[1]).unwrap_err();
    assert!(error.to_string().ends_with("table.xlsx: the name must end in one of .csv, .npy"));
}

#[test]
fn a_failed_write_leaves_the_earlier_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept.csv");
    fs::write(&path, "earlier").unwrap();
    let result = files::write_atomically(&path, |file| {
        file.write_all(&[b'x'; 100_000])?;
        Err(Error::Invalid("interrupted".into()))
    });
    assert!(result.unwrap_err().to_string().ends_with("kept.csv: interrupted"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn replacing_a_file_keeps_its_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [target, link] = ["target.csv", "link.csv"].map(|name| folder.path().join(name));
    fs::write(&target, "earlier").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&target, &link).unwrap();
    files::write_table(&link, &["a"], &[1]).unwrap();
    assert_eq!(fs::read_to_string(&target).unwrap(), "a\n1\n");
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_picture_has_a_square_per_cell_and_refuses_3d() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mesh.svg");
    let recipe = Fronts { base: 4, levels: 3, count: 1, seed: 1 };
    let error = files::write(&path, &recipe.generate::<3>(u64::MAX).unwrap()).unwrap_err();
    assert!(error.to_string().contains("write a .vtu file") && !path.exists());
    let mesh = recipe.generate::<2>(u64::MAX).unwrap();
    files::write(&path, &mesh).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap().matches("h1v1h-1z").count(), mesh.view().len());
}
