use bytemuck::Pod;

use super::array::Array;
use super::{Handle, Registry};
use crate::{Error, Result};

/// Lends several arrays of a [`Registry`] at once. Each is either shared, or mutable and lent once.
pub struct Borrows<'a> {
    loans: Vec<Option<Loan<'a>>>,
}

struct Loan<'a> {
    id: u64,
    name: &'a str,
    state: State<'a>,
}

enum State<'a> {
    Free(&'a mut [u8]),
    Shared(&'a [u8]),
    Exclusive,
    OnDevice,
}

impl Registry {
    /// Starts to borrow several arrays at once.
    pub fn borrows(&mut self) -> Borrows<'_> {
        Borrows { loans: self.slots.iter_mut().map(|slot| slot.as_mut().map(Loan::of)).collect() }
    }
}

impl<'a> Loan<'a> {
    fn of(Array { id, name, used, storage, .. }: &'a mut Array) -> Self {
        let state =
            storage.host_mut().map_or(State::OnDevice, |memory| State::Free(&mut memory[..*used]));
        Self { id: *id, name, state }
    }

    /// Puts back a state that allows no loan, and says why it does not.
    fn refuse(&mut self, state: State<'a>) -> Error {
        self.state = state;
        match self.state {
            State::OnDevice => Error::OnDevice(self.name.to_owned()),
            _ => Error::AlreadyBorrowed(self.name.to_owned()),
        }
    }
}

impl<'a> Borrows<'a> {
    /// Borrows an array that is not borrowed mutably.
    pub fn get<T: Pod>(&mut self, handle: Handle<T>) -> Result<&'a [T]> {
        let loan = self.loan(handle)?;
        let bytes = match std::mem::replace(&mut loan.state, State::Exclusive) {
            State::Free(bytes) => bytes as &[u8],
            State::Shared(bytes) => bytes,
            other => return Err(loan.refuse(other)),
        };
        loan.state = State::Shared(bytes);
        Ok(bytemuck::cast_slice(bytes))
    }

    /// Mutably borrows an array that is not borrowed at all.
    pub fn get_mut<T: Pod>(&mut self, handle: Handle<T>) -> Result<&'a mut [T]> {
        let loan = self.loan(handle)?;
        match std::mem::replace(&mut loan.state, State::Exclusive) {
            State::Free(bytes) => Ok(bytemuck::cast_slice_mut(bytes)),
            other => Err(loan.refuse(other)),
        }
    }

    fn loan<T>(&mut self, handle: Handle<T>) -> Result<&mut Loan<'a>> {
        let loan = self.loans.get_mut(handle.slot).and_then(Option::as_mut);
        loan.filter(|loan| loan.id == handle.id).ok_or(Error::StaleHandle)
    }
}
