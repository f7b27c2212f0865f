//! The flag that kernels raise when they meet a bad index.

use super::{Region, lock};
use crate::{Error, Queue, Result};

/// A primitive, and the problem that its kernel may meet.
pub type Fault = (&'static str, &'static str);

pub const BAD_INDEX: &str = "an index was out of range";

#[derive(Default)]
pub struct FaultFlag {
    /// One `uint`: 0, or a place in `faults` counted from 1.
    cell: Option<Region>,
    faults: Vec<Fault>,
    /// Whether a kernel may have raised it since it was last read. Other waits skip the read.
    armed: bool,
}

impl Queue {
    /// The flag's cell, and the code that stands for `fault`.
    pub(super) fn fault_flag(&self, fault: Fault) -> Result<(Region, u32)> {
        let mut flag = lock(&self.0.fault);
        let cell = match &flag.cell {
            Some(cell) => cell.clone(),
            None => {
                let cell = self.allocate(1, size_of::<u32>())?;
                self.fill_region(&cell, &[0; 4])?;
                flag.cell.insert(cell).clone()
            }
        };
        let known = flag.faults.iter().position(|known| *known == fault);
        let index = known.unwrap_or_else(|| {
            flag.faults.push(fault);
            flag.faults.len() - 1
        });
        Ok((cell, index as u32 + 1))
    }

    /// Call after enqueuing a kernel that was given the flag.
    pub(super) fn arm_fault_flag(&self) {
        lock(&self.0.fault).armed = true;
    }

    pub(super) fn check_fault_flag(&self) -> Result<()> {
        let mut flag = lock(&self.0.fault);
        let (true, Some(cell)) = (std::mem::take(&mut flag.armed), &flag.cell) else {
            return Ok(());
        };
        let mut code = [0; 4];
        self.0.commands.read(&cell.memory.mem, 0, &mut code, None)?;
        match flag.faults.get((u32::from_ne_bytes(code) as usize).wrapping_sub(1)) {
            None => Ok(()),
            Some(&(primitive, problem)) => {
                self.fill_region(cell, &[0; 4])?;
                Err(Error::BadIndex { primitive, problem })
            }
        }
    }
}
