//! Tables from independent methods, which each result must equal.

use hashmesh_memory::{Handle, Registry};
use hashmesh_neighbors::{CheckedMesh, Facts, Finder, Method, Options, Pattern};

use crate::Status;
use crate::status::Attempt;

/// The reference tables of one mesh, each computed when it is first needed.
pub(super) struct References {
    tables: Registry,
    budget: u64,
}

/// A reference table, and the method that made it.
pub(super) struct Reference<'a> {
    pub(super) method: String,
    table: &'a [u32],
    faces: usize,
}

/// A method that takes the mesh, and whose pattern is not that of `tested`.
pub(super) fn reference_method(tested: &Method, facts: &Facts) -> Attempt<Method> {
    let usual = if facts.complete && facts.balanced { "corner/hashbrown" } else { "kdtree" };
    let usual: Method = usual.parse()?;
    Ok(if usual.pattern() == tested.pattern() { Pattern::Tiles.into() } else { usual })
}

impl References {
    pub(super) fn new(budget: u64) -> Self {
        Self { tables: Registry::with_budget(budget), budget }
    }

    /// The part of the budget that the tables leave.
    pub(super) fn spare_budget(&self) -> u64 {
        self.budget - self.tables.report().bytes
    }

    /// The table of the [`reference_method`].
    pub(super) fn independent_of<const D: usize>(
        &mut self,
        tested: &Method,
        mesh: &CheckedMesh<D>,
    ) -> Attempt<Reference<'_>> {
        let method = reference_method(tested, &mesh.facts())?;
        let name = method.to_string();
        let handle = self.tables.find(&name).or_else(|_| self.compute(&method, mesh));
        let handle = handle.map_err(|status| match status {
            Status::Skipped(why) => Status::Skipped(format!("no reference to verify with: {why}")),
            failure => failure,
        })?;
        Ok(Reference { method: name, table: self.tables.get(handle)?, faces: 2 * D })
    }

    fn compute<const D: usize>(
        &mut self,
        method: &Method,
        mesh: &CheckedMesh<D>,
    ) -> Attempt<Handle<u32>> {
        let name = method.to_string();
        let handle = self.tables.allocate(&name, mesh.view().len() * 2 * D)?;
        let options = Options { memory_budget: Some(self.spare_budget()), ..Options::default() };
        let table = self.tables.get_mut(handle)?;
        if let Err(error) = Finder::new(method, options).and_then(|mut f| f.find(mesh, table)) {
            self.tables.remove(&name)?;
            return Err(error.into());
        }
        Ok(handle)
    }
}

impl Reference<'_> {
    pub(super) fn verify(&self, found: &[u32]) -> Attempt<()> {
        if found == self.table {
            return Ok(());
        }
        let at = found.iter().zip(self.table).take_while(|(a, b)| a == b).count();
        let (row, face) = (at / self.faces, at % self.faces);
        Err(Status::Failed(format!(
            "face {face} of row {row} has neighbour {}, but {} gives {}",
            found[at], self.method, self.table[at]
        )))
    }
}
