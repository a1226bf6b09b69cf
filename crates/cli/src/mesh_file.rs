//! The arguments that name a mesh.

use std::num::ParseIntError;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use hashmesh::mesh::AnyMesh;
use hashmesh::mesh::files::{self, GridOptions};

#[derive(clap::Args)]
pub struct MeshFile {
    /// Cells as .csv (header i,j[,k],level), .npy, or UBC OcTree .msh; any may be gzipped
    #[arg(value_name = "MESH")]
    path: PathBuf,
    /// The coarse grid, such as 5x3 [default: the smallest that holds the cells]
    #[arg(long, value_name = "NXxNY[xNZ]", value_parser = parse_dims)]
    dims: Option<Dims>,
    /// The axes that wrap around, such as x,y
    #[arg(long, value_name = "AXES", value_delimiter = ',', ignore_case = true)]
    periodic: Vec<Axis>,
}

#[derive(Clone)]
struct Dims(Vec<u32>);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Axis {
    X,
    Y,
    Z,
}

fn parse_dims(text: &str) -> Result<Dims, &'static str> {
    let dims: Result<Vec<u32>, ParseIntError> =
        text.split(['x', 'X', ',']).map(str::parse).collect();
    dims.ok().filter(|dims| matches!(dims.len(), 2 | 3)).map(Dims).ok_or("write 5x3 or 5x3x2")
}

impl MeshFile {
    pub fn read(&self) -> Result<AnyMesh> {
        let dims = self.dims.clone().map(|dims| dims.0);
        let periodic = [Axis::X, Axis::Y, Axis::Z].map(|axis| self.periodic.contains(&axis));
        Ok(files::read(&self.path, &GridOptions { dims, periodic })?)
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// Refuses an output that would replace the mesh.
    pub fn protect_from(&self, output: &Path) -> Result<()> {
        // Comparing opens both, which would block on a pipe.
        let is_mesh = output.is_file()
            && self.path.is_file()
            && same_file::is_same_file(&self.path, output).unwrap_or(false);
        ensure!(!is_mesh, "{} is the mesh itself: choose another output", output.display());
        Ok(())
    }
}
