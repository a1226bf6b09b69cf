//! Takes the arrays of a registry to the new cells, all or none.

use hashmesh_memory::{ArrayReport, Registry, Space, Spec};

use crate::{CellMap, Error, Quantity, Real, Result};

/// The registry tags that [`CellMap::carry`] understands.
pub mod tag {
    /// A field of [`Quantity::Intensive`](crate::Quantity::Intensive) values.
    pub const INTENSIVE: &str = "intensive";
    /// A field of [`Quantity::Extensive`](crate::Quantity::Extensive) values.
    pub const EXTENSIVE: &str = "extensive";
    /// An array of any type that its owner fills anew. It gets a row of zeros for each new cell.
    pub const SCRATCH: &str = "scratch";
    /// An array that has nothing to do with the cells, and stays as it is.
    pub const GLOBAL: &str = "global";
}

enum Role {
    Field(Quantity),
    Scratch,
    Global,
}

impl CellMap {
    /// Takes every array of `registry` to the new cells, as its [`tag`] says.
    ///
    /// A field holds `f32` or `f64`, with one row of any shape for each cell. It keeps its handles,
    /// flags and space; one in device memory passes through the host. Only a single value needs no
    /// tag: any other array might hold data of the old cells, so it is an error.
    ///
    /// The registry's budget must hold the old and the new fields together. After a refusal, every
    /// array has the values it had.
    pub fn carry(&self, registry: &mut Registry) -> Result<()> {
        let with_role = |array| Ok((self.role(&array)?, array));
        let arrays: Vec<_> = registry.arrays().map(with_role).collect::<Result<_>>()?;
        let mut stand_ins = Vec::new();
        let outcome = self.carry_through(registry, &arrays, &mut stand_ins);
        stand_ins.iter().try_for_each(|name| registry.remove(name.as_str()))?;
        outcome
    }

    fn role(&self, array: &ArrayReport) -> Result<Role> {
        let refuse =
            |problem: String| Err(Error::CannotCarry { name: array.name.clone(), problem });
        let (rows, element) = (array.shape.first().copied(), array.element);
        let role = match array.tag.as_deref() {
            Some(tag::INTENSIVE) => Role::Field(Quantity::Intensive),
            Some(tag::EXTENSIVE) => Role::Field(Quantity::Extensive),
            Some(tag::SCRATCH) => Role::Scratch,
            Some(tag::GLOBAL) => Role::Global,
            _ if rows.is_none() => Role::Global,
            _ => return refuse("tag it intensive, extensive, scratch or global".into()),
        };
        match (&role, rows) {
            (Role::Global, _) | (Role::Scratch, Some(_)) => Ok(role),
            (_, None) => refuse("it is a single value, with no row for each cell".into()),
            (_, Some(rows)) if rows != self.old_cells => {
                refuse(format!("it has {rows} rows, but the old mesh has {} cells", self.old_cells))
            }
            _ if element.is::<f32>() || element.is::<f64>() => Ok(role),
            _ => refuse(format!("it holds {element}, but a field holds f32 or f64")),
        }
    }

    /// Builds each new field under a stand-in name. No array changes until all have their memory.
    fn carry_through(
        &self,
        registry: &mut Registry,
        arrays: &[(Role, ArrayReport)],
        stand_ins: &mut Vec<String>,
    ) -> Result<()> {
        let mut swaps = Vec::new();
        for (role, array) in arrays {
            match *role {
                Role::Field(quantity) if array.element.is::<f32>() => {
                    swaps.push(self.stage::<f32>(registry, array, quantity, stand_ins)?);
                }
                Role::Field(quantity) => {
                    swaps.push(self.stage::<f64>(registry, array, quantity, stand_ins)?)
                }
                Role::Scratch => registry.reserve(array.name.as_str(), self.new_cells())?,
                Role::Global => {}
            }
        }
        for (_, array) in arrays.iter().filter(|(role, _)| matches!(role, Role::Scratch)) {
            registry.resize(array.name.as_str(), 0)?;
            registry.resize(array.name.as_str(), self.new_cells())?;
        }
        Ok(swaps.into_iter().try_for_each(|swap| swap(registry))?)
    }

    fn stage<T: Real>(
        &self,
        registry: &mut Registry,
        array: &ArrayReport,
        quantity: Quantity,
        stand_ins: &mut Vec<String>,
    ) -> Result<Swap> {
        let mut name = format!("{} (adapted)", array.name);
        while registry.describe(name.as_str()).is_ok() {
            name.push('\'');
        }
        let spec =
            Spec::new([&[self.new_cells()], &array.shape[1..]].concat()).in_space(array.space);
        let (old, new) = (registry.find::<T>(&array.name)?, registry.allocate::<T>(&name, spec)?);
        stand_ins.push(name);
        match array.space {
            _ if array.len == 0 => {}
            Space::Device => {
                registry.replace(new, self.transfer(quantity, &registry.to_vec(old)?)?)?
            }
            _ => {
                let mut borrows = registry.borrows();
                self.transfer_into(quantity, borrows.get(old)?, borrows.get_mut(new)?)?;
            }
        }
        Ok(Box::new(move |registry| registry.swap(old, new)))
    }
}

/// Puts a staged field in the place of the old one.
type Swap = Box<dyn FnOnce(&mut Registry) -> hashmesh_memory::Result<()>>;
