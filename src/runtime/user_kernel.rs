//! Building and launching a kernel whose arguments are known only from its declaration.

use std::ffi::CStr;
use std::sync::Mutex;

use ocl::ffi;

use super::api::{KernelHandle, Mem};
use super::argument::{Data, Declared, Given};
use super::scratch::Scratch;
use super::{Region, lock};
use crate::{CommandKind, DeviceKind, Error, Queue, Result, Timing};

pub struct UserKernel {
    pub queue: Queue,
    pub name: String,
    pub required_group: Option<[usize; 3]>,
    pub max_group: usize,
    arguments: Vec<Declared>,
    local_memory: u64,
    /// What a sub-buffer's offset must be a multiple of, in bytes.
    alignment: usize,
    handle: Mutex<KernelHandle>,
}

/// The work-items of one enqueue.
#[derive(Clone, Copy)]
pub struct Grid {
    pub dimensions: u32,
    pub offset: [usize; 3],
    pub size: [usize; 3],
    /// `None` leaves the choice to the driver.
    pub group: Option<[usize; 3]>,
}

/// Memory whose first element is an argument's first, since the kernel takes no offset.
enum Placed<'q> {
    Part(Mem),
    Copied(Scratch<'q>),
}

impl UserKernel {
    /// Always builds from source: a binary need not describe its arguments, and would not follow
    /// changes to the files that the source includes. Drivers have caches of their own.
    ///
    /// `more` is compiler options beyond the queue's, each after a space.
    pub fn build(queue: &Queue, source: &str, more: &str, name: &str) -> Result<Self> {
        // `-w`, because some runtimes print warnings.
        let options = queue.options_with(&format!(" -w{more}"))?;
        let described = queue.options_with(&format!(" -w -cl-kernel-arg-info{more}"))?;
        let program = match queue.build_source("Kernel", source, &described) {
            // With that option, NVIDIA's assembler rejects a kernel that has no arguments.
            Err(Error::Build { log, .. }) if log.contains("ptxas") => {
                queue.build_source("Kernel", source, &options)?
            }
            built => built?,
        };
        let mut kernels = program.kernels()?;
        kernels.retain(|kernel| !kernel.0.starts_with("clprims_"));
        let Some(index) = kernels.iter().position(|kernel| kernel.0 == name) else {
            let names = list(kernels.iter().map(|kernel| &kernel.0));
            return Err(Error::InvalidArgument(format!(
                "the source has no kernel `{name}`; its kernels are: {names}"
            )));
        };
        let (name, handle) = kernels.swap_remove(index);
        let mut arguments: Vec<_> = handle.arguments()?.into_iter().map(Declared::new).collect();
        if queue.device().kind() == DeviceKind::Cpu {
            measure_values(queue, source, &options, &mut arguments)?;
        }
        let alignment_bits: u32 = queue.device().id().value(ffi::CL_DEVICE_MEM_BASE_ADDR_ALIGN);
        Ok(Self {
            queue: queue.clone(),
            name,
            required_group: handle.required_work_group_size()?,
            max_group: handle.max_work_group_size()?,
            arguments,
            local_memory: handle.local_memory()?,
            alignment: alignment_bits as usize / 8,
            handle: Mutex::new(handle),
        })
    }

    pub fn refuse(&self, problem: String) -> Error {
        Error::InvalidArgument(format!("kernel `{}`: {problem}", self.name))
    }

    /// Enqueues each grid that has work-items, with the same arguments.
    ///
    /// # Safety
    /// As for [`Kernel::launch`](crate::Kernel::launch).
    pub unsafe fn launch(&self, grids: &[Grid], mut arguments: Vec<Given>) -> Result<()> {
        self.check_kinds(&arguments)?;
        let local_memory = self.check_local_memory(&arguments)?;
        let placed: Vec<_> =
            arguments.iter().map(|a| self.place(&a.data)).collect::<Result<_>>()?;
        let mut handle = lock(&self.handle);
        for (index, (argument, placed)) in arguments.iter().zip(&placed).enumerate() {
            self.set(&mut handle, index, argument, placed.as_ref())?;
        }
        for grid in grids.iter().filter(|grid| !grid.size.contains(&0)) {
            let Grid { dimensions, offset, size, group } = *grid;
            let describe = || Timing {
                name: self.name.clone(),
                work_group_size: group.map_or(0, |group| group.iter().product()),
                local_memory,
                // The data counts once, however many grids there are.
                ..Timing::pending(
                    CommandKind::Kernel,
                    if offset[0] == 0 { bytes(&arguments) } else { 0 },
                )
            };
            let commands = &self.queue.0.commands;
            // SAFETY: the caller vouches for the kernel on these arguments and work-items.
            let enqueued = self.queue.timed(describe, |slot| unsafe {
                commands.launch_grid(&mut handle, dimensions, [offset, size], group, slot)
            });
            enqueued.map_err(|error| self.explain(error, grid))?;
        }
        drop(handle);
        arguments.iter_mut().zip(&placed).try_for_each(|(argument, placed)| {
            match (&mut argument.data, placed) {
                (Data::HostMut(bytes), Some(Placed::Copied(copy))) => {
                    self.queue.read_region(copy, bytes)
                }
                (Data::Device { region, mutable: true }, Some(Placed::Copied(copy))) => {
                    self.queue.copy_region(copy, region)
                }
                _ => Ok(()),
            }
        })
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
        match self.arguments.iter().zip(arguments).position(|(ours, given)| !ours.takes(given)) {
            None => Ok(()),
            Some(index) => Err(self.wrong_argument(index, arguments[index].describe())),
        }
    }

    fn wrong_argument(&self, index: usize, given: String) -> Error {
        let declared = &self.arguments[index];
        let (number, name, wanted) = (index + 1, &declared.name, declared.describe());
        self.refuse(format!("argument {number}, `{name}`, must be {wanted}, but it is {given}"))
    }

    /// Returns the bytes for each work-group. Some runtimes abort the process if it is too much.
    fn check_local_memory(&self, arguments: &[Given]) -> Result<u64> {
        let needed =
            arguments.iter().fold(self.local_memory, |sum, argument| match argument.data {
                Data::Local { bytes } => sum.saturating_add(bytes as u64),
                _ => sum,
            });
        let device = self.queue.device();
        match device.info().local_memory {
            limit if needed <= limit => Ok(needed),
            limit => Err(self.refuse(format!(
                "it needs {needed} bytes of local memory, but {device} has {limit}"
            ))),
        }
    }

    fn place(&self, data: &Data) -> Result<Option<Placed<'_>>> {
        let upload = |bytes: &[u8]| {
            let copy = self.queue.scratch(bytes.len(), 1)?;
            self.queue.write_region(&copy, bytes)?;
            Ok(Some(Placed::Copied(copy)))
        };
        match data {
            Data::Value(_) | Data::Local { .. } => Ok(None),
            Data::Host(bytes) => upload(bytes),
            Data::HostMut(bytes) => upload(bytes),
            Data::Device { region, mutable } => {
                match mutable {
                    true => self.queue.prepare_to_write(region)?,
                    false => self.queue.prepare_to_read(region)?,
                }
                let starts_its_buffer = region.offset == 0 || region.len == 0;
                (!starts_its_buffer).then(|| self.place_view(region)).transpose()
            }
        }
    }

    fn place_view(&self, view: &Region) -> Result<Placed<'_>> {
        let (mem, offset) = view.address();
        // An adopted buffer may be a sub-buffer itself, and those cannot be divided.
        if offset.is_multiple_of(self.alignment)
            && let Ok(part) = mem.part(offset, view.bytes())
        {
            return Ok(Placed::Part(part));
        }
        let copy = self.queue.scratch(view.len, view.element_bytes)?;
        self.queue.copy_region(view, &copy)?;
        Ok(Placed::Copied(copy))
    }

    fn set(
        &self,
        handle: &mut KernelHandle,
        index: usize,
        argument: &Given,
        placed: Option<&Placed>,
    ) -> Result<()> {
        let (slot, bytes) = (index as u32, argument.element.bytes);
        let wrong_size = || {
            let given = format!("{}, whose size of {bytes} bytes differs", argument.describe());
            self.wrong_argument(index, given)
        };
        if self.arguments[index].bytes.is_some_and(|declared| declared != bytes) {
            return Err(wrong_size());
        }
        let status = match (&argument.data, placed) {
            (Data::Value(bytes), _) => handle.set_bytes(slot, bytes),
            (Data::Local { bytes }, _) => handle.set_local(slot, *bytes),
            (_, Some(Placed::Part(part))) => handle.set_memory(slot, Some(part)),
            (_, Some(Placed::Copied(copy))) => handle.set_memory(slot, Some(copy.address().0)),
            (Data::Device { region, .. }, None) => {
                handle.set_memory(slot, Some(region.address().0))
            }
            (Data::Host(_) | Data::HostMut(_), None) => handle.set_memory(slot, None),
        };
        status.map_err(|error| match error {
            Error::Driver { code: ffi::CL_INVALID_ARG_SIZE, .. } => wrong_size(),
            error => error,
        })
    }

    fn explain(&self, error: Error, grid: &Grid) -> Error {
        let (Error::Driver { code, .. }, Some(group)) = (&error, grid.group) else { return error };
        let too_large = group.iter().product::<usize>() > self.max_group;
        match *code {
            ffi::CL_INVALID_WORK_GROUP_SIZE | ffi::CL_INVALID_WORK_ITEM_SIZE => {}
            ffi::CL_OUT_OF_RESOURCES if too_large => {}
            _ => return error,
        }
        self.refuse(format!(
            "{} cannot run it in work-groups of {group:?}; use at most {} work-items",
            self.queue.device(),
            self.max_group
        ))
    }
}

/// PoCL takes a value of any size for a `typedef` or `struct`, so the sizes come from a second
/// build, in which each is an empty kernel's required work-group size.
fn measure_values(
    queue: &Queue,
    source: &str,
    options: &CStr,
    arguments: &mut [Declared],
) -> Result<()> {
    let probe = |argument: &Declared| format!("clprims_size_of_{}", argument.name);
    let mut probes = String::new();
    for argument in arguments.iter().filter(|argument| argument.is_opaque_value()) {
        let size = format!("reqd_work_group_size(sizeof({}), 1, 1)", argument.element);
        probes += &format!("\nkernel __attribute__(({size})) void {}(void) {{}}", probe(argument));
    }
    if probes.is_empty() {
        return Ok(());
    }
    let program = queue.build_source("Kernel", &format!("{source}{probes}"), options)?;
    for (name, kernel) in program.kernels()? {
        if let Some(argument) = arguments.iter_mut().find(|argument| probe(argument) == name) {
            argument.bytes = kernel.required_work_group_size()?.map(|size| size[0]);
        }
    }
    Ok(())
}

fn bytes(arguments: &[Given]) -> usize {
    let size = |argument: &Given| match &argument.data {
        Data::Value(_) | Data::Local { .. } => 0,
        Data::Device { region, .. } => region.bytes(),
        Data::Host(bytes) => bytes.len(),
        Data::HostMut(bytes) => bytes.len(),
    };
    arguments.iter().map(size).sum()
}

fn list<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let quoted: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    if quoted.is_empty() { "none".into() } else { quoted.join(", ") }
}
