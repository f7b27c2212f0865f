//! Checking and placing a user's arguments, which makes a command of them.

use std::ops::Deref;

use crate::driver::commands::Grid;
use crate::driver::fork::check_not_forked;
use crate::driver::status;
use crate::runtime::command::{Argument, Command};
use crate::runtime::ledger::call::Call;
use crate::runtime::memory::region::Region;
use crate::runtime::memory::scratch::Scratch;
use crate::runtime::transfer::operand::Place;
use crate::runtime::user_kernel::argument::{Data, Declared, Given};
use crate::runtime::user_kernel::{UserKernel, list};
use crate::types::error::{Error, Result};
use crate::types::lock::lock;

/// Memory for a copy of an argument.
enum Room<'q> {
    Pooled(Scratch<'q>),
    /// The limit on `constant` memory applies to a whole allocation, and scratch may be larger.
    Exact(Region),
}

impl Deref for Room<'_> {
    type Target = Region;

    fn deref(&self) -> &Region {
        match self {
            Self::Pooled(scratch) => scratch,
            Self::Exact(region) => region,
        }
    }
}

impl UserKernel {
    /// Enqueues each grid that has work-items, with the same arguments.
    ///
    /// # Safety
    /// As for [`Kernel::launch`](crate::Kernel::launch).
    pub unsafe fn launch(&self, [first, second]: &[Grid; 2], mut given: Vec<Given>) -> Result<()> {
        check_not_forked()?;
        self.check_kinds(&given)?;
        self.check_constants(&given)?;
        self.check_local_memory(&given)?;
        let (_call, dispatcher) = (Call::enter(), self.queue.dispatcher());
        let (mut arguments, mut copies) = (Vec::with_capacity(given.len()), Vec::new());
        for (index, (Given { data, .. }, declared)) in given.iter().zip(&self.arguments).enumerate()
        {
            let (argument, copy) = self.place(data, declared)?;
            arguments.push(argument);
            copies.extend(copy.map(|copy| (index, copy)));
        }
        let data_bytes = given.iter().map(|argument| argument.data.memory_bytes()).sum();
        let mut command = Command {
            entry_point: &self.entry_point,
            grid: *first,
            arguments,
            data_bytes,
            watched: false,
        };
        let submit = |command: &Command| {
            // SAFETY: the caller vouches for the kernel on these arguments and work-items.
            unsafe { dispatcher.submit(command) }
                .map_err(|error| self.explain(error, &command.grid, &given))
        };
        submit(&command)?;
        if !second.is_empty() {
            // The data counts once.
            (command.grid, command.data_bytes) = (*second, 0);
            submit(&command)?;
        }
        let mut read = Vec::new();
        for (index, copy) in &copies {
            let Data::Memory(operand) = &mut given[*index].data else { continue };
            match &mut operand.place {
                Place::HostMut(bytes) => {
                    dispatcher.download(copy, bytes)?;
                    read.push(&**copy);
                }
                Place::Device { region, is_written: true } => dispatcher.copy(copy, region)?,
                _ => {}
            }
        }
        // Last, so that an earlier call's fault keeps back none of the outputs.
        if read.is_empty() { Ok(()) } else { dispatcher.report_faults(read) }
    }

    fn check_kinds(&self, arguments: &[Given]) -> Result<()> {
        if arguments.len() != self.arguments.len() {
            return Err(self.refuse(format!(
                "the number of arguments is {}, but it takes {}: {}",
                arguments.len(),
                self.arguments.len(),
                list(self.arguments.iter().map(|argument| &argument.name))
            )));
        }
        let pairs = || self.arguments.iter().zip(arguments);
        if let Some(index) = pairs().position(|(declared, given)| !declared.takes(given)) {
            return Err(self.wrong_argument(index, arguments[index].describe()));
        }
        let differs = |(declared, given): (&Declared, &Given)| {
            declared.bytes.is_some_and(|bytes| bytes != given.element.bytes)
        };
        pairs()
            .position(differs)
            .map_or(Ok(()), |index| Err(self.wrong_size(index, &arguments[index])))
    }

    fn wrong_size(&self, index: usize, given: &Given) -> Error {
        let (kind, bytes) = (given.describe(), given.element.bytes);
        self.wrong_argument(index, format!("{kind}, whose size of {bytes} bytes differs"))
    }

    fn wrong_argument(&self, index: usize, given: String) -> Error {
        let declared = &self.arguments[index];
        let (number, name, wanted) = (index + 1, &declared.name, declared.describe());
        self.refuse(format!("argument {number}, `{name}`, must be {wanted}, but it is {given}"))
    }

    /// Some runtimes abort the process if it is too much.
    fn check_local_memory(&self, arguments: &[Given]) -> Result<()> {
        let own = self.entry_point.local_memory;
        let needed = arguments.iter().fold(own, |sum, argument| match argument.data {
            Data::Local { bytes } => sum.saturating_add(bytes as u64),
            _ => sum,
        });
        let device = self.queue.device();
        match device.info().local_memory {
            limit if needed <= limit => Ok(()),
            limit => Err(self.refuse(format!(
                "it needs {needed} bytes of local memory, but {device} has {limit}"
            ))),
        }
    }

    /// Drivers refuse these without a name, or not at all.
    fn check_constants(&self, arguments: &[Given]) -> Result<()> {
        let (device, all) = (self.queue.device(), self.arguments.iter().zip(arguments).zip(1..));
        let constants = all.filter(|((declared, _), _)| declared.is_constant());
        for (((declared, given), number), count) in constants.zip(1..) {
            let (bytes, most) = (given.data.memory_bytes() as u64, self.max_constant_bytes);
            let problem = if count > self.max_constant_arguments {
                format!("is one more than the {} that {device} allows", self.max_constant_arguments)
            } else if bytes > most {
                format!("has {bytes} bytes, but {device} allows {most}")
            } else {
                continue;
            };
            return Err(self.refuse(format!(
                "the `constant` argument {number}, `{}`, {problem}; declare it `global const`",
                declared.name
            )));
        }
        Ok(())
    }

    /// The kernel takes no offset, so memory must start at its first element, as a copy if need be.
    fn place(&self, data: &Data, declared: &Declared) -> Result<(Argument, Option<Room<'_>>)> {
        let operand = match data {
            Data::Value(bytes) => return Ok((Argument::value(bytes), None)),
            Data::Local { bytes } => return Ok((Argument::Local(*bytes), None)),
            Data::Memory(operand) => operand,
        };
        let (access, dispatcher) = (operand.access(), self.queue.dispatcher());
        let upload = |bytes: &[u8]| {
            let copy = self.room_for(bytes.len(), declared)?;
            dispatcher.write(&copy, bytes).map(|()| copy)
        };
        let copy = match &operand.place {
            Place::Host(bytes) => upload(bytes)?,
            Place::HostMut(bytes) => upload(bytes)?,
            Place::Device { region, .. } => {
                if let Some(argument) = self.in_place(region.clone().allowing(access), declared)? {
                    return Ok((argument, None));
                }
                let copy = self.room_for(region.bytes(), declared)?;
                dispatcher.copy(region, &copy).map(|()| copy)?
            }
        };
        Ok((Argument::Allocation(Region::clone(&copy).allowing(access)), Some(copy)))
    }

    fn in_place(&self, region: Region, declared: &Declared) -> Result<Option<Argument>> {
        let (mem, offset) = region.address();
        let allocation_will_do = match declared.is_constant() {
            true => region.bytes() == mem.bytes()?,
            false => region.offset == 0 || region.len == 0,
        };
        if allocation_will_do {
            return Ok(Some(Argument::Allocation(region)));
        }
        let can_start_there = region.bytes() > 0 && offset.is_multiple_of(self.alignment);
        // An adopted buffer may be a sub-buffer itself, and those cannot be divided.
        let part = can_start_there.then(|| mem.part(offset, region.bytes()).ok()).flatten();
        Ok(part.map(|part| Argument::SubBuffer(Box::new((region, part)))))
    }

    fn room_for(&self, bytes: usize, declared: &Declared) -> Result<Room<'_>> {
        match declared.is_constant() {
            true => self.queue.allocator().allocate_exactly(bytes).map(Room::Exact),
            false => self.queue.scratch(bytes, 1).map(Room::Pooled),
        }
    }

    fn explain(&self, error: Error, grid: &Grid, arguments: &[Given]) -> Error {
        if let Error::Driver { code: status::CL_INVALID_ARG_SIZE, .. } = error {
            // The driver does not say which, so each value is tried again.
            let mut handle = lock(&self.entry_point.handle);
            let refused = arguments.iter().enumerate().find(|(index, given)| match given.data {
                Data::Value(bytes) => handle.set_bytes(*index as u32, bytes).is_err(),
                _ => false,
            });
            return refused.map_or(error, |(index, given)| self.wrong_size(index, given));
        }
        let (Error::Driver { code, .. }, Some(group)) = (&error, grid.group) else { return error };
        let too_large = group.iter().product::<usize>() > self.max_group;
        match *code {
            status::CL_INVALID_WORK_GROUP_SIZE | status::CL_INVALID_WORK_ITEM_SIZE => {}
            status::CL_OUT_OF_RESOURCES if too_large => {}
            _ => return error,
        }
        self.refuse(format!(
            "{} cannot run it in work-groups of {group:?}; use at most {} work-items",
            self.queue.device(),
            self.max_group
        ))
    }
}
