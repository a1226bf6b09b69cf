use std::any::Any;
use std::sync::Arc;

use crate::{Error, HostStore, Result, Spec, Widths, Word};

/// A way to build tables: the extension point of a [`Factory`](crate::Factory).
///
/// The factory checks the load and the memory budget before it asks for a table.
pub trait Kind: Send + Sync + 'static {
    /// The bytes that [`host`](Self::host) would allocate.
    fn host_bytes(&self, spec: &Spec, widths: Widths) -> Result<u128>;

    /// Makes an empty table in host memory.
    fn host<K: Word, V: Word>(&self, spec: &Spec) -> Result<Box<dyn HostStore<K, V>>>;

    /// Describes the table on a device, or gives `None` for a kind that runs only on the host.
    fn device(&self, _spec: &Spec, _widths: Widths) -> Result<Option<DeviceLayout>> {
        Ok(None)
    }
}

/// A table on a device: one buffer, all zeros when the table is empty, and the code that reads it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DeviceLayout {
    /// OpenCL C that defines the `kind_` functions declared in [`hashmesh_kernels::table::PRELUDE`].
    /// It is trusted to stay within the buffer.
    pub source: String,
    /// The size of the buffer, `table_words` in the source.
    pub bytes: u128,
    /// The number of slots that `kind_entry` can be asked for.
    pub slots: u64,
    /// Values for the source to read as `table_constants`.
    pub constants: [u64; 4],
    /// Whether the source needs `cl_khr_int64_base_atomics`.
    pub needs_atomics64: bool,
    /// If a removed entry uses up its slot until the table is rebuilt: how many slots any key can
    /// take. The table then rebuilds itself before it runs out.
    pub consumable_slots: Option<u64>,
    /// For the open-addressing engine alone: the bytes of all its groups.
    pub(crate) group_bytes: Option<usize>,
}

impl DeviceLayout {
    /// A layout with no constants, no need of 64-bit atomics, and slots that removal frees.
    pub fn new(source: String, bytes: u128, slots: u64) -> Self {
        let constants = [0; 4];
        Self {
            source,
            bytes,
            slots,
            constants,
            needs_atomics64: false,
            consumable_slots: None,
            group_bytes: None,
        }
    }
}

/// A [`Kind`] without its generic method, so that kinds of different types can share a list.
trait AnyKind: Send + Sync {
    fn host_bytes(&self, spec: &Spec, widths: Widths) -> Result<u128>;
    fn host(&self, spec: &Spec, widths: Widths) -> Result<Box<dyn Any>>;
    fn device(&self, spec: &Spec, widths: Widths) -> Result<Option<DeviceLayout>>;
}

impl<T: Kind> AnyKind for T {
    fn host_bytes(&self, spec: &Spec, widths: Widths) -> Result<u128> {
        Kind::host_bytes(self, spec, widths)
    }

    fn host(&self, spec: &Spec, widths: Widths) -> Result<Box<dyn Any>> {
        Ok(match (widths.key, widths.value) {
            (4, 4) => Box::new(Kind::host::<u32, u32>(self, spec)?),
            (4, _) => Box::new(Kind::host::<u32, u64>(self, spec)?),
            (_, 4) => Box::new(Kind::host::<u64, u32>(self, spec)?),
            (_, _) => Box::new(Kind::host::<u64, u64>(self, spec)?),
        })
    }

    fn device(&self, spec: &Spec, widths: Widths) -> Result<Option<DeviceLayout>> {
        Kind::device(self, spec, widths)
    }
}

/// A registered kind. Each table keeps its own, to grow and to move between host and device.
#[derive(Clone)]
pub(crate) struct NamedKind {
    pub name: Arc<str>,
    kind: Arc<dyn AnyKind>,
}

impl NamedKind {
    pub fn new(name: &str, kind: impl Kind) -> Self {
        Self { name: name.into(), kind: Arc::new(kind) }
    }

    pub fn host_bytes(&self, spec: &Spec, widths: Widths) -> Result<u128> {
        spec.check()?;
        self.kind.host_bytes(spec, widths)
    }

    pub fn host<K: Word, V: Word>(&self, spec: &Spec) -> Result<Box<dyn HostStore<K, V>>> {
        let widths = Widths::of::<K, V>();
        spec.afford(self.host_bytes(spec, widths)?)?;
        let store = self.kind.host(spec, widths)?.downcast();
        Ok(*store.expect("`Word` is sealed, so the widths identify the types"))
    }

    pub fn device(&self, spec: &Spec, widths: Widths) -> Result<DeviceLayout> {
        spec.check()?;
        self.kind.device(spec, widths)?.ok_or_else(|| Error::HostOnly(self.name.to_string()))
    }
}
