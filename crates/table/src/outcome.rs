/// What an insert does when its key is already stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnDuplicate {
    /// Store the new value.
    Replace,
    /// Keep the old value.
    Keep,
}

/// What an insert did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Inserted {
    /// The key was not there before.
    New,
    /// The key was there, and has the new value.
    Replaced,
    /// The key was there, and has its old value.
    Kept,
}

impl Inserted {
    /// The outcome of an insert whose key was or was not new.
    #[inline]
    pub fn of(is_new: bool, on_duplicate: OnDuplicate) -> Self {
        match on_duplicate {
            _ if is_new => Self::New,
            OnDuplicate::Replace => Self::Replaced,
            OnDuplicate::Keep => Self::Kept,
        }
    }
}

/// What a batch of inserts did. A new key that is repeated in the batch is new once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Counts {
    /// The pairs that added a key.
    pub new: usize,
    /// The pairs whose key was already stored: replaced or kept, as the call asked.
    pub existing: usize,
}

impl Counts {
    pub(crate) fn of(new: usize, pairs: usize) -> Self {
        Self { new, existing: pairs - new }
    }
}
