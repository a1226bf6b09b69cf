//! One mesh of a plan, named and checked but not yet made.

use std::path::{Path, PathBuf};

use hashmesh_mesh::AnyMesh;
use hashmesh_mesh::files::{self, GridOptions};
use hashmesh_mesh::generate::{Fronts, Generator, Random};
use itertools::Itertools;

use crate::status::Attempt;
use crate::{Status, input};

#[derive(Clone)]
pub(super) struct Source {
    /// It tells the mesh from every other. The report reads its words, which are `key=value`.
    pub(super) name: String,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    Generated { generator: Generator, dim: usize },
    File { path: PathBuf, options: GridOptions, checksum: u32 },
}

impl Source {
    pub(super) fn generated(generator: Generator, dim: usize) -> Result<Self, String> {
        generator.check(dim).map_err(|error| error.to_string())?;
        Ok(Self { name: describe(generator, dim), origin: Origin::Generated { generator, dim } })
    }

    pub(super) fn file(name: &str, folder: &Path, options: GridOptions) -> Result<Self, String> {
        let path = folder.join(name);
        let checksum =
            input::checksum(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        // The same file on another grid is another mesh.
        let mut name = name.to_owned();
        let axes = ['x', 'y', 'z'].into_iter().zip(options.periodic);
        let wraps: String = axes.filter_map(|(axis, wraps)| wraps.then_some(axis)).collect();
        name.extend(options.dims.as_ref().map(|dims| format!(" dims={}", dims.iter().join("x"))));
        name.extend((!wraps.is_empty()).then(|| format!(" periodic={wraps}")));
        Ok(Self { name, origin: Origin::File { path, options, checksum } })
    }

    pub(super) fn checksum(&self) -> Option<u32> {
        match self.origin {
            Origin::File { checksum, .. } => Some(checksum),
            Origin::Generated { .. } => None,
        }
    }

    pub(super) fn make(&self, memory_budget: u64) -> Attempt<AnyMesh> {
        match &self.origin {
            Origin::Generated { generator, dim } => Ok(generator.generate(*dim, memory_budget)?),
            Origin::File { path, options, checksum } => {
                let mesh = files::read(path, options)?;
                if input::checksum(path).ok() != Some(*checksum) {
                    return Err(Status::Failed(format!("{} changed during the run", self.name)));
                }
                Ok(mesh)
            }
        }
    }
}

fn describe(generator: Generator, dim: usize) -> String {
    match generator {
        Generator::Random(Random { base, levels, percent, cells, seed }) => {
            let cells = cells.map(|cells| format!(" cells={cells}")).unwrap_or_default();
            format!(
                "random {dim}D base={base} levels={levels} percent={percent}{cells} seed={seed}"
            )
        }
        Generator::Fronts(Fronts { base, levels, count, seed }) => {
            format!("fronts {dim}D base={base} levels={levels} count={count} seed={seed}")
        }
    }
}
