//! What a change elsewhere can leave stale in the manual.

use std::process::Command;

use hashmesh_manual::Page;

#[test]
fn the_chart_is_current() {
    assert!(Command::new(env!("CARGO_BIN_EXE_chart")).arg("--check").status().unwrap().success());
}

#[test]
fn links_lead_to_files_and_headings() {
    let mut broken = Vec::new();
    for page in Page::all().unwrap() {
        let links = page.text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let path =
                if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            if !path.exists()
                || !(heading.is_empty() || has_anchor(&Page::read(path).unwrap(), heading))
            {
                broken.push(format!("{}: {link}", page.path.file_name().unwrap().display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

fn has_anchor(page: &Page, anchor: &str) -> bool {
    page.text.lines().filter(|line| line.starts_with('#')).any(|line| {
        let words = line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
            == anchor
    })
}

#[test]
fn experiment_configs_parse() {
    let pages = Page::all().unwrap();
    let blocks = pages.iter().flat_map(|page| page.blocks("toml"));
    let configs: Vec<_> = blocks.filter(|block| block.contains("[[")).collect();
    assert!(!configs.is_empty());
    for config in configs {
        config.parse::<hashmesh::experiment::Config>().expect(config);
    }
}
