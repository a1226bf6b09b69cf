use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use hashmesh::mesh::{MeshView, files, with_mesh};
use hashmesh::neighbors::{Imbalance, Index, Scratch};
use itertools::Itertools;

use crate::mesh_file::MeshFile;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    mesh: MeshFile,
    /// Also write the valid mesh as .vtu for ParaView, an .svg picture, .csv or .npy
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl Args {
    pub fn run(&self, out: &mut dyn Write) -> Result<()> {
        self.output.iter().try_for_each(|output| self.mesh.protect_from(output))?;
        with_mesh!(self.mesh.read()?, mesh => {
            let description = describe(mesh.view()).with_context(|| self.mesh.name())?;
            self.output.iter().try_for_each(|output| files::write(output, &mesh))?;
            Ok(writeln!(out, "{description}")?)
        })
    }
}

fn describe<const D: usize>(mesh: MeshView<D>) -> Result<String> {
    let report = Index::new(mesh, &mut Scratch::default())?.report();
    let grid = mesh.grid();
    let wrapping = ["x", "y", "z"].iter().zip(grid.periodic()).filter(|&(_, wraps)| wraps);
    let periodic = wrapping.map(|(axis, _)| axis).join(",");
    let holes = match report.uncovered {
        0 => "none".to_owned(),
        uncovered => format!("{uncovered} of {} finest positions lie in no cell", report.positions),
    };
    let balance = |imbalance| match imbalance {
        None => "2:1".to_owned(),
        Some(Imbalance { cells, fine, coarse }) => format!(
            "unbalanced at {cells} cells; first, row {fine} {} touches row {coarse} {}",
            mesh.cell(fine as usize),
            mesh.cell(coarse as usize)
        ),
    };
    let facts = [
        ("valid", "no duplicates, overlaps or cells out of range".to_owned()),
        ("coarse grid", grid.dims().iter().join("x")),
        ("periodic", if periodic.is_empty() { "no".to_owned() } else { periodic }),
        ("cells", mesh.len().to_string()),
        ("compression", format!("{:.2}", mesh.compression())),
        ("holes", holes),
        ("faces", balance(report.face_imbalance)),
        ("corners", balance(report.corner_imbalance)),
    ];
    let facts = facts.map(|(name, value)| format!("{:<13}{value}", format!("{name}:")));
    let levels = report.cells_per_level.iter().enumerate();
    let levels = levels.map(|(level, cells)| format!("{level:>5} {cells:>11}"));
    Ok(facts.into_iter().chain(["\nlevel       cells".to_owned()]).chain(levels).join("\n"))
}
