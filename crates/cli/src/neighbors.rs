use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hashmesh::device::Device;
use hashmesh::experiment::Threads;
use hashmesh::memory::HostBuffer;
use hashmesh::mesh::files::{self, Format};
use hashmesh::mesh::{MeshView, with_mesh};
use hashmesh::neighbors::{
    self, Adjacency, Contact, DeviceFinder, DeviceIndex, DeviceMesh, DeviceName, DeviceScratch,
    Finder, Index, Method, Options, Pattern, Scratch,
};

use crate::mesh_file::MeshFile;

const FACE_NAMES: [&str; 6] = ["left", "right", "bottom", "top", "back", "front"];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    mesh: MeshFile,
    /// The .csv or .npy file to write, with a row for each cell and a column for each face
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// PATTERN[/TABLE], such as corner/proth, or one of neigh2d's names
    #[arg(long, default_value = "auto")]
    method: Method,
    /// host, opencl (which prefers a GPU) or opencl:N [default: host]
    #[arg(long)]
    device: Option<DeviceName>,
    /// Host threads; 0 is all cores
    #[arg(long, default_value = "0")]
    threads: Threads,
    /// Write every neighbour on each face, as rows of cell,face,neighbor
    #[arg(long)]
    all: bool,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let output = self.output.display();
        Format::of(&self.output, Format::TABLE_OUTPUTS).with_context(|| output.to_string())?;
        self.mesh.protect_from(&self.output)?;
        ensure!(
            !self.all || matches!(self.method.pattern(), Pattern::Auto | Pattern::Tiles),
            "{} finds one neighbour for each face, so --all needs the method auto or tiles",
            self.method
        );
        let mut finder = Finder::new(&self.method, Options::default())?;
        let device = DeviceName::for_method(&self.method, self.device)?.open()?;
        self.threads.pool()?.install(|| {
            with_mesh!(self.mesh.read()?, mesh => self.write(mesh.view(), &mut finder, device.as_ref()))
        })
    }

    fn write<const D: usize>(
        &self,
        mesh: MeshView<D>,
        finder: &mut Finder,
        device: Option<&Device>,
    ) -> Result<()> {
        if self.all {
            let adjacency = adjacency(mesh, device).with_context(|| self.mesh.name())?;
            return write_adjacency(&self.output, &adjacency);
        }
        let mut table = HostBuffer::zeroed(mesh.len() * 2 * D)?;
        let found = match device {
            None => finder.check_and_find(mesh, &mut table),
            Some(device) => DeviceFinder::new(device, &self.method, Options::default())?
                .round_trip(mesh, &mut table),
        };
        found.with_context(|| self.mesh.name())?;
        Ok(files::write_table(&self.output, &FACE_NAMES[..2 * D], &table)?)
    }
}

fn adjacency<const D: usize>(
    mesh: MeshView<D>,
    device: Option<&Device>,
) -> neighbors::Result<Adjacency> {
    let Some(device) = device else {
        return Index::new(mesh, &mut Scratch::default())?.adjacency(Contact::Faces);
    };
    let (cells, mut scratch) = (DeviceMesh::upload(device, mesh)?, DeviceScratch::new(device)?);
    DeviceIndex::new(&cells, &mut scratch)?.adjacency(Contact::Faces)?.download()
}

fn write_adjacency(path: &Path, adjacency: &Adjacency) -> Result<()> {
    let (offsets, entries, faces) =
        (adjacency.offsets(), adjacency.entries(), adjacency.directions());
    let names = ["cell", "face", "neighbor"];
    Ok(files::write_rows(path, &names, entries.len(), |range, values| {
        let mut list = offsets.partition_point(|&start| start <= range.start as u64) - 1;
        let (mut cell, mut face) = (list / faces, list % faces);
        for (entry, row) in range.zip(values.as_chunks_mut().0) {
            while offsets[list + 1] <= entry as u64 {
                list += 1;
                (cell, face) = if face + 1 == faces { (cell + 1, 0) } else { (cell, face + 1) };
            }
            *row = [cell as u32, face as u32, entries[entry]];
        }
    })?)
}
