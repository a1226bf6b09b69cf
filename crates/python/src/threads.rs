//! Runs work without the GIL, in a way that survives `fork`.
//!
//! A forked child inherits pools without their threads, and locks without their holders. Python forks
//! with the GIL held, so state that is touched only under the GIL is always whole in the child.

use std::collections::BTreeMap;
use std::process;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError, TryLockError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Result, raise};

/// The process that imported the module. No other may touch rayon's global pool.
static IMPORTER: LazyLock<u32> = LazyLock::new(process::id);
static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// Fills what is computed once, so that no fork can happen halfway through.
pub fn init() {
    LazyLock::force(&IMPORTER);
    LazyLock::force(&CORES);
    hashmesh::memory::host_bytes();
}

/// The most threads that a call may use, where 0 is all cores.
#[derive(Clone, Copy, Default)]
pub struct Threads(pub usize);

impl Threads {
    /// Runs `work` with the GIL released.
    pub fn run<T: Send>(self, py: Python, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let pool = self.pool(py)?;
        py.detach(|| install(pool, work))
    }

    /// Runs `work`, which copies from a caller's array, with the GIL held.
    pub fn copy<T: Send>(self, py: Python, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        install(self.pool(py)?, work)
    }

    /// `None` is the global pool, with which a small job stays on the calling thread.
    fn pool(self, _attached: Python) -> Result<Option<&'static ThreadPool>> {
        static POOLS: Mutex<BTreeMap<(u32, usize), &ThreadPool>> = Mutex::new(BTreeMap::new());
        let key @ (process, threads) = (process::id(), self.0.min(*CORES));
        if threads == 0 && process == *IMPORTER {
            return Ok(None);
        }
        let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pool) = pools.get(&key) {
            return Ok(Some(pool));
        }
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
        Ok(Some(pools.entry(key).or_insert(Box::leak(Box::new(pool)))))
    }
}

fn install<T: Send>(pool: Option<&ThreadPool>, work: impl FnOnce() -> T + Send) -> T {
    match pool {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// State that Python threads take turns to use.
pub struct Shared<T> {
    value: Mutex<T>,
    /// The process whose threads may be holding the lock.
    process: AtomicU32,
}

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self { value: Mutex::new(value), process: AtomicU32::new(process::id()) }
    }

    /// Waits without the GIL. Run no Python code under the guard, since that could ask again.
    pub fn lock(&self, py: Python) -> Result<MutexGuard<'_, T>> {
        let process = process::id();
        if self.process.load(Relaxed) != process {
            if let Err(TryLockError::WouldBlock) = self.value.try_lock() {
                raise!(PyRuntimeError, "another thread was using this object during a fork");
            }
            self.process.store(process, Relaxed);
        }
        let Ok(guard) = self.value.lock_py_attached(py) else {
            raise!(PyRuntimeError, "an earlier call on this object panicked");
        };
        Ok(guard)
    }
}
