//! Makes a doctest of each Rust block in the manual, so that the pages need no hidden lines.

#[path = "src/pages.rs"]
mod pages;

use std::path::PathBuf;
use std::{env, fs, io};

use pages::Page;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../README.md");
    println!("cargo::rerun-if-changed=../../docs");
    let source = match Page::all() {
        Ok(pages) => pages.iter().map(doctests).collect(),
        // A packaged copy has no manual, and must still build.
        Err(error) => format!("compile_error!({:?});", format!("cannot read the manual: {error}")),
    };
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(folder.join("examples.rs"), source)
}

fn doctests(page: &Page) -> String {
    let stem = page.path.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
    let doctest = |(code, number): (&str, u32)| {
        let needs_device = code.contains("Device::");
        let text = format!(
            "```
            if {needs_device} && hashmesh_device::for_tests().is_none() {{ return Ok(()); }}
            let folder = tempfile::tempdir()?;
            std::env::set_current_dir(&folder)?;
            {code}
            Ok::<(), Box<dyn std::error::Error>>(())\n```"
        );
        format!("#[doc = {text:?}] mod {stem}_block_{number} {{}}\n")
    };
    page.blocks("rust").zip(1..).map(doctest).collect()
}
