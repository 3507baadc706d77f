//! A command's hold on a device, and the making of room there for its buffers and code.

use alloc::vec::Vec;

use clbake_format::driver::{Fault, Result};

use super::{Access, Station, Use, copies};
use crate::core::memory::Memory;
use crate::core::object::{Ref, Weak};
use crate::device::accelerator::Session;

/// Buffers that may have a block on a device, the oldest first.
pub type Residents = Vec<Weak<Memory>>;

pub struct Room<'a> {
    pub station: &'static Station,
    pub session: Session,
    pub uses: &'a [Use],
    /// The code that the command runs.
    pub image: &'static [u8],
    residents: &'a mut Residents,
    /// Keeps evicted buffers from dying, and so from calling the application, while the device is held.
    held: &'a mut Vec<Ref<Memory>>,
}

impl Room<'_> {
    /// Runs `action` while no other command has the device.
    pub fn enter(
        station: &'static Station,
        uses: &[Use],
        held: &mut Vec<Ref<Memory>>,
        action: impl FnOnce(&mut Room) -> Result,
    ) -> Result {
        station.residents.with(|residents| {
            let session = station.accelerator.session()?;
            action(&mut Room { station, session, uses, image: &[], residents, held })
        })
    }

    /// Repeats an attempt for as long as it lacks memory and something idle can go.
    pub fn insist<T>(
        &mut self,
        is_for_code: bool,
        mut attempt: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        loop {
            match attempt(self) {
                Err(Fault::NoMemory) => {}
                result => return result,
            }
            let unload = |room: &Self| room.session.unload_one(room.image);
            if !((is_for_code && unload(self)?) || self.evict_one(self.uses)? || unload(self)?) {
                return Err(Fault::NoMemory);
            }
        }
    }

    /// Evicts a buffer other than those that are `kept`, and says whether there was one.
    fn evict_one(&mut self, kept: &[Use]) -> Result<bool> {
        let is_idle = |resident: &Weak<Memory>| kept.iter().all(|used| used.memory.downgrade() != *resident);
        let Some(index) = self.residents.iter().position(is_idle) else { return Ok(false) };
        self.held.try_reserve(1).map_err(|_| Fault::NoMemory)?;
        if let Some(memory) = self.residents[index].upgrade_into(self.held) {
            copies::evict(memory, self.station.bit)?;
        }
        self.residents.remove(index);
        Ok(true)
    }

    /// The address of a use on the device.
    pub fn place(&mut self, used: &Use) -> Result<u64> {
        if self.residents.len() == self.residents.capacity() {
            self.residents.retain(|resident| resident.may_live());
            self.residents.try_reserve(self.residents.len() + 1).map_err(|_| Fault::NoMemory)?;
        }
        let (address, is_new) = self.insist(false, |room| used.place(room.station.bit, room.session))?;
        if is_new {
            self.residents.push(used.memory.downgrade());
        }
        Ok(address)
    }

    /// Finds room for every use, lets `more` take what else it needs, and uploads what is stale.
    pub fn fill<T>(&mut self, mut more: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        let mut attempt = |room: &mut Self| {
            room.uses.iter().try_for_each(|used| room.place(used).map(drop))?;
            more(room)
        };
        let mut result = attempt(self);
        if matches!(result, Err(Fault::NoMemory)) {
            // The command's own buffers and code may be what splits the free memory.
            while self.evict_one(&[])? || self.session.unload_one(&[])? {}
            result = attempt(self);
        }
        if matches!(result, Err(Fault::NoMemory)) {
            self.station
                .accelerator
                .tell(format_args!("its memory is too small for one command's buffers and code"));
        }
        let mut read = self.uses.iter().filter(|used| used.access != Access::Replace);
        result.and_then(|made| read.try_for_each(|used| used.bring_to(self.station.bit)).and(Ok(made)))
    }

    /// Copies the first use, which is on the device, to the second.
    pub fn copy(room: &mut Room) -> Result {
        let (from, to) = (&room.uses[0], &room.uses[1]);
        let (source, target) = (room.place(from)?, room.place(to)?);
        from.bring_to(room.station.bit)?;
        match room.session.copy(target, source, from.range.len()) {
            Ok(()) => to.give_to_device(room.station.bit),
            Err(fault @ (Fault::Unsupported | Fault::NoMemory)) => Err(fault),
            Err(fault) => to.give_to(super::holders::NOBODY).and(Err(fault)),
        }
    }
}
