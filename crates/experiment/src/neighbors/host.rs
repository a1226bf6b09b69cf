use hashmesh_memory::{Handle, Registry};
use hashmesh_neighbors::{CheckedMesh, Finder, Method, NONE, Options, Profile, floor};

use super::subject::{Setup, Subject};
use crate::status::Attempt;

const OUTPUT: &str = "neighbour table";

pub(super) struct HostSubject<'a, const D: usize> {
    mesh: CheckedMesh<'a, D>,
    arrays: Registry,
    output: Option<Handle<u32>>,
    scratch_budget: u64,
}

impl<'a, const D: usize> HostSubject<'a, D> {
    /// `budget` covers the output and the scratch.
    pub(super) fn new(mesh: CheckedMesh<'a, D>, budget: u64) -> Attempt<Self> {
        let arrays = Registry::with_budget(budget);
        let mut subject = Self { mesh, arrays, output: None, scratch_budget: budget };
        subject.scratch_budget -= size_of_val(subject.output()?) as u64;
        Ok(subject)
    }

    fn output(&mut self) -> Attempt<&mut [u32]> {
        let handle = match self.output {
            Some(handle) => handle,
            None => self.arrays.allocate(OUTPUT, self.mesh.view().len() * 2 * D)?,
        };
        Ok(self.arrays.get_mut(*self.output.insert(handle))?)
    }
}

impl<const D: usize> Subject for HostSubject<'_, D> {
    type Finder = Finder;

    fn finder(&self, method: &Method, options: Options) -> Attempt<Finder> {
        let finder = Finder::new(method, options)?;
        finder.accepts(&self.mesh)?;
        Ok(finder)
    }

    fn find(&mut self, finder: &mut Finder) -> Attempt<Profile> {
        let mesh = self.mesh;
        Ok(finder.find(&mesh, self.output()?)?)
    }

    fn check(&self, finder: &mut Finder) -> Attempt<()> {
        Ok(finder.check(self.mesh.view()).map(drop)?)
    }

    fn check_and_find(&mut self, finder: &mut Finder) -> Attempt<()> {
        let view = self.mesh.view();
        Ok(finder.check_and_find(view, self.output()?).map(drop)?)
    }

    fn floor(&mut self) -> Attempt<()> {
        Ok(floor(self.mesh.view(), self.output()?)?)
    }

    fn release_output(&mut self) {
        self.output.take().and_then(|_| self.arrays.remove(OUTPUT).ok());
    }

    fn spoil_output(&mut self) -> Attempt<()> {
        self.output().map(|output| output.fill(NONE))
    }

    fn inspect(&mut self, verify: impl FnOnce(&[u32]) -> Attempt<()>) -> Attempt<()> {
        verify(self.output()?)
    }

    fn scratch_budget(&self) -> u64 {
        self.scratch_budget
    }

    fn setup(&self) -> Option<Setup> {
        None
    }
}
