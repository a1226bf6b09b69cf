use std::fmt;

use crate::auto::{self, AUTO, Choice, Side};
use crate::direct::{Direct, PERFECT, SENTINEL};
use crate::hashbrown::Hashbrown;
use crate::kind::NamedKind;
use crate::open::{Bucket, Linear, Mix, Modular, OpenAddressing, PrimeJump, Quadratic, Single};
use crate::{Error, Kind, Result, Spec, Table, Widths, Word};

/// Table kinds by name. The default has the built-in kinds; clones are cheap.
#[derive(Clone)]
pub struct Factory {
    kinds: Vec<NamedKind>,
}

impl Default for Factory {
    fn default() -> Self {
        let mut factory = Self { kinds: Vec::new() };
        factory.register_built_in().expect("the built-in names differ");
        factory
    }
}

impl Factory {
    fn register_built_in(&mut self) -> Result<()> {
        self.register("perfect", Direct::<PERFECT>)?;
        self.register("sentinel", Direct::<SENTINEL>)?;
        self.register("linear", OpenAddressing::<Mix, Linear, Single>::new())?;
        self.register("quadratic", OpenAddressing::<Mix, Quadratic, Single>::new())?;
        self.register("proth", OpenAddressing::<Modular, Quadratic, Single>::new())?;
        self.register("prime-jump", OpenAddressing::<Mix, PrimeJump, Single>::new())?;
        self.register("bucket", OpenAddressing::<Mix, Quadratic, Bucket>::new())?;
        self.register("hashbrown", Hashbrown)
    }

    /// Adds a kind under a name that is not yet taken.
    pub fn register(&mut self, name: &str, kind: impl Kind) -> Result<()> {
        if self.contains(name) {
            return Err(Error::DuplicateKind(name.to_owned()));
        }
        self.kinds.push(NamedKind::new(name, kind));
        Ok(())
    }

    /// The names of the kinds in the order of registration, then `auto`.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.kinds.iter().map(|kind| &*kind.name).chain([AUTO])
    }

    /// Whether `name` is one of [`names`](Self::names).
    pub fn contains(&self, name: &str) -> bool {
        self.names().any(|known| known == name)
    }

    /// Whether the kind exists and has kernel source.
    pub fn has_device_side(&self, name: &str) -> bool {
        let answer = self.device_bytes::<u32, u32>(name, &Spec::new(1).with_key_range(1));
        !matches!(answer, Err(Error::HostOnly(_) | Error::UnknownKind { .. }))
    }

    /// The kind that `auto` stands for, and why.
    ///
    /// It is `perfect` where the key range is known and small beside the entries, and otherwise
    /// `bucket`, at a higher load if that is what fits the memory budget.
    pub fn choose<K: Word, V: Word>(&self, spec: &Spec, side: Side) -> Result<Choice> {
        auto::choose(spec, |name, spec| self.bytes::<K, V>(name, spec, side))
    }

    /// The bytes that [`host`](Self::host) would allocate. Allocates nothing.
    pub fn host_bytes<K: Word, V: Word>(&self, name: &str, spec: &Spec) -> Result<u128> {
        self.bytes::<K, V>(name, spec, Side::Host)
    }

    /// The size of the one buffer that the table would take on a device. Needs no device.
    pub fn device_bytes<K: Word, V: Word>(&self, name: &str, spec: &Spec) -> Result<u128> {
        self.bytes::<K, V>(name, spec, Side::Device)
    }

    /// Makes an empty table in host memory.
    pub fn host<K: Word, V: Word>(&self, name: &str, spec: &Spec) -> Result<Table<K, V>> {
        let (kind, spec) = self.resolve::<K, V>(name, spec, Side::Host)?;
        Table::new(kind, spec)
    }

    /// Makes an empty table on `device`. Its clearing is queued, and no kernel is compiled yet.
    #[cfg(feature = "opencl")]
    pub fn device<K: Word, V: Word>(
        &self,
        name: &str,
        spec: &Spec,
        device: &hashmesh_device::Device,
    ) -> Result<crate::DeviceTable<K, V>> {
        let (kind, spec) = self.resolve::<K, V>(name, spec, Side::Device)?;
        crate::DeviceTable::new(kind, spec, device)
    }

    fn bytes<K: Word, V: Word>(&self, name: &str, spec: &Spec, side: Side) -> Result<u128> {
        let (kind, spec) = self.resolve::<K, V>(name, spec, side)?;
        match side {
            Side::Host => kind.host_bytes(&spec, Widths::of::<K, V>()),
            Side::Device => Ok(kind.device(&spec, Widths::of::<K, V>())?.bytes),
        }
    }

    fn resolve<K: Word, V: Word>(
        &self,
        name: &str,
        spec: &Spec,
        side: Side,
    ) -> Result<(NamedKind, Spec)> {
        if name == AUTO {
            let choice = self.choose::<K, V>(spec, side)?;
            return self.resolve::<K, V>(choice.kind, &choice.spec, side);
        }
        match self.kinds.iter().find(|kind| *kind.name == *name) {
            Some(kind) => Ok((kind.clone(), *spec)),
            None => Err(Error::UnknownKind {
                name: name.to_owned(),
                known: self.names().map(str::to_owned).collect(),
            }),
        }
    }
}

impl fmt::Debug for Factory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.names()).finish()
    }
}
