//! The header is what cbindgen makes of the sources.

use std::fs;

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs");
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    if std::env::var_os("HASHMESH_WRITE_HEADER").is_some() {
        fs::write("include/hashmesh.h", &generated).unwrap();
    }
    assert!(
        fs::read("include/hashmesh.h").unwrap() == generated,
        "the header is out of date; run HASHMESH_WRITE_HEADER=1 cargo test -p hashmesh-capi header"
    );
}
