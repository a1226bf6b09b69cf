//! Adds to a plan the fewest splits that make its result 2:1 balanced.
//!
//! A split demands only splits one level up, so one pass from fine to coarse settles them all. Each
//! is forced by the cells before it, so no balanced mesh can do without it.

use hashmesh_mesh::Cell;
use hashmesh_neighbors::{Contact, Index, NONE};
use rayon::prelude::*;

use super::demands::{Demands, Node, Reach};
use super::{MERGED, Plan, SPLIT, merged};
use crate::tree::rows_at_corners;
use crate::{PIECES, Result};

impl<const D: usize> Plan<'_, D> {
    pub fn balance(&mut self, index: &Index<D>, contact: Contact) -> Result<()> {
        let reach = Reach::new(contact);
        let mut demands = self.first_demands(&reach);
        let mut splits = 0;
        while let Some(mut wanted) = demands.pop(&self.mesh.grid()) {
            let rows = rows_at_corners(index, wanted.len(), |number| wanted[number])?;
            let mut rows = rows.iter();
            wanted.retain(|&cell| rows.next().is_some_and(|&row| self.split(cell, row)));
            splits += wanted.len() as u128;
            self.admit(splits * ((1 << D) - 1))?;
            demands.add(wanted.into_iter().filter_map(|cell| reach.of_children(cell)));
        }
        self.call_off_merges();
        Ok(())
    }

    /// The demands of the cells as their flags leave them.
    fn first_demands(&self, reach: &Reach<D>) -> Demands<D> {
        let (mesh, fates) = (self.mesh, &*self.fates);
        let threads = if PIECES.threads_pay(mesh.len()) { rayon::current_num_threads() } else { 1 };
        let of_share = |share: usize| {
            let mut demands = Demands::below(mesh.max_level());
            let rows = share * mesh.len() / threads..(share + 1) * mesh.len() / threads;
            demands.add(rows.filter_map(|row| match fates[row] {
                SPLIT => reach.of_children(mesh.cell(row)),
                fate => reach.of_cell(merged(mesh.cell(row), fate)),
            }));
            demands
        };
        let shared = || (0..threads).into_par_iter().map(of_share).reduce_with(Demands::union);
        (threads > 1).then(shared).flatten().unwrap_or_else(|| of_share(0))
    }

    /// Splits `wanted`, whose lower corner is in `row`, and says whether that was called for. It is
    /// not where the mesh is finer already or has a hole, so demands never spread through holes.
    #[inline]
    fn split(&mut self, wanted: Cell<D>, row: u32) -> bool {
        if row == NONE {
            return false;
        }
        let (row, level) = (row as usize, self.mesh.levels()[row as usize]);
        if wanted.level > level {
            self.inner[wanted.level as usize].insert(Node(wanted.coords));
            self.inner_counts[row] = self.inner_counts[row].saturating_add(1);
        } else if wanted.level == level {
            self.fates[row] |= SPLIT;
        } else if wanted.level + 1 == level && self.fates[row] & MERGED != 0 {
            self.fates[row] &= !MERGED;
        } else {
            return false;
        }
        true
    }

    /// Splitting the parent of a family unmarked its first child. This unmarks the others.
    fn call_off_merges(&mut self) {
        let fates = &mut *self.fates;
        for family in self.families.chunks_exact(1 << D) {
            if fates[family[0] as usize] & MERGED == 0 {
                family.iter().for_each(|&row| fates[row as usize] &= !MERGED);
            }
        }
        self.families.retain(|&row| fates[row as usize] & MERGED != 0);
    }
}
