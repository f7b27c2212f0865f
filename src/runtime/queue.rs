//! Queues: the handle that users hold, and the parts behind it.

use std::fmt;
use std::sync::{Arc, Mutex};

use crate::driver::commands::CommandQueue;
use crate::driver::fork;
use crate::driver::quirks::Quirks;
use crate::runtime::command::dispatcher::Dispatcher;
use crate::runtime::command::timing::{Recorder, Timing};
use crate::runtime::compile::compiler::Compiler;
use crate::runtime::compile::program::Program;
use crate::runtime::context::Context;
use crate::runtime::device::Device;
use crate::runtime::ledger::Ledger;
use crate::runtime::memory::allocator::Allocator;
use crate::runtime::memory::mailbox::Mailbox;
use crate::runtime::memory::pinned::Pinned;
use crate::runtime::memory::region::Region;
use crate::runtime::memory::scratch::Scratch;
use crate::runtime::settings::QueueBuilder;
use crate::runtime::shared::Shared;
use crate::types::element::Element;
use crate::types::error::{Error, Result};
use crate::types::lock::lock;
use crate::types::tuning::{Family, TileShape, Tuning, Workload};

/// An in-order stream of work for one device. Cheap to clone, and safe to share between threads.
///
/// A call waits only if it returns a value or borrows host memory; [`finish`](Self::finish)
/// waits for the rest, as does dropping the last handle, or running far ahead of the device. A
/// buffer may be used on any queue of its device, and first waits there for its earlier uses. A
/// fault on the device belongs to its call: one that does not wait reports at its thread's next
/// wait, or when its output is first read.
///
/// ```
/// # use clprims::*;
/// let queue = Queue::best()?;
/// let mut numbers = queue.upload(&[1u32, 2, 3, 4])?;
/// queue.fill(numbers.slice_mut(2..)?, 9)?;
/// assert_eq!(numbers.to_vec()?, [1, 2, 9, 9]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Queue(Arc<State>);

struct State {
    dispatcher: Dispatcher,
    side_commands: Mutex<Option<Arc<CommandQueue>>>,
    shared: Arc<Shared>,
    settings: QueueBuilder,
    tunings_in_use: Mutex<Vec<Tuning>>,
}

impl QueueBuilder {
    /// Opens the queue.
    pub fn build(self) -> Result<Queue> {
        self.check_test_switches()?;
        let family = self.choose_family()?;
        let shared = Shared::of(&self.device)?;
        let commands =
            CommandQueue::new(&shared.heap.context.handle, self.device.id(), self.timing)?;
        Ok(Queue::around(self, family, shared, commands))
    }
}

impl Queue {
    /// A queue on [`Device::best`].
    pub fn best() -> Result<Self> {
        Self::new(&Device::best()?)
    }

    /// A queue on `device`, with the default settings.
    pub fn new(device: &Device) -> Result<Self> {
        Self::builder(device).build()
    }

    /// Settings for a queue on `device`.
    pub fn builder(device: &Device) -> QueueBuilder {
        QueueBuilder::new(device)
    }

    /// The device that runs this queue's work.
    pub fn device(&self) -> &Device {
        &self.0.settings.device
    }

    /// The kernel family of this queue's plans.
    pub fn family(&self) -> Family {
        self.0.dispatcher.family
    }

    /// The tunings that this queue's plans have been built with so far, after any adjustment: the
    /// latest for each kind of work and element size, oldest first.
    pub fn tunings(&self) -> Vec<Tuning> {
        if fork::is_child() { Vec::new() } else { lock(&self.0.tunings_in_use).clone() }
    }

    /// Waits for everything enqueued so far, and reports a fault that no call has, whichever
    /// thread's it is. One error stands for all that are alike; the next call gives any other.
    pub fn finish(&self) -> Result<()> {
        self.ledger().drain()?;
        self.ledger().faults.report_leftover()
    }

    /// Waits for the queue, and returns the commands since the last call, oldest first.
    /// The record grows until it is taken.
    ///
    /// ```
    /// # use clprims::*;
    /// let queue = Queue::builder(&Device::best()?).timing().build()?;
    /// Reduce::sum(&queue)?.run(&[1.0f32; 1000])?;
    /// for command in queue.take_timings()? {
    ///     println!("{:?} {} took {:?}", command.kind, command.name, command.duration());
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    pub fn take_timings(&self) -> Result<Vec<Timing>> {
        let recorder = self.dispatcher().recorder.as_ref().ok_or_else(|| {
            let advice =
                "this queue records no timings; open it with `Queue::builder(..).timing()`";
            Error::InvalidArgument(advice.into())
        })?;
        // First, so that an error loses no record.
        self.dispatcher().wait()?;
        recorder.take()
    }

    /// `len` elements of pinned host memory, whose bytes are all zero. The device's limit for
    /// one buffer applies.
    pub fn pinned<T: Element>(&self, len: usize) -> Result<Pinned<T>> {
        Pinned::new(self.allocator(), len)
    }

    /// Bytes of device memory that the queue keeps between calls, to reuse as scratch.
    ///
    /// Dropped buffers that are kept for reuse do not count here. With those, the queues of a
    /// device keep at most a quarter of its memory, besides a little state for look-back. They give
    /// it all up before an allocation fails.
    pub fn scratch_bytes(&self) -> usize {
        if fork::is_child() { 0 } else { self.allocator().kept_bytes() }
    }

    /// [`scratch_bytes`](Self::scratch_bytes), and the bytes of all the device's buffers and arrays:
    /// those that are alive, and the dropped ones that are kept for reuse.
    pub fn held_bytes(&self) -> usize {
        let buffers = || self.allocator().heap.spares.bytes_with_live();
        if fork::is_child() { 0 } else { self.scratch_bytes() + buffers() }
    }

    /// Frees the pooled scratch that no call is using, and the dropped buffers that the device's
    /// queues keep for reuse.
    pub fn release_scratch(&self) {
        if !fork::is_child() {
            self.allocator().release_kept();
        }
    }

    /// Loads what [`Plan::binary`](crate::Plan::binary) saved, so that the same plans made on
    /// this queue afterwards compile nothing.
    ///
    /// A binary that is damaged, or from another version of this crate, device, driver, family
    /// or set of compiler options, is an error. It is code: load only what you trust.
    pub fn load_binary(&self, binary: &[u8]) -> Result<()> {
        self.compiler().load_binary(binary)
    }
}

// What plans and primitives use.
impl Queue {
    pub(crate) fn settings(&self) -> &QueueBuilder {
        &self.0.settings
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn quirks(&self) -> &Quirks {
        self.device().quirks()
    }

    /// Whether a work-group may wait without bound for one that started before it.
    pub(crate) fn groups_may_wait(&self) -> bool {
        let can_wait = self.device().keeps_groups_running() && !self.quirks().cuts_loops_short;
        can_wait && self.family() != Family::Gpu
    }

    /// Whether kernels write returned values and fault flags to host memory.
    pub(crate) fn has_host_cells(&self) -> bool {
        self.context().host_memory.is_some()
    }

    pub(crate) fn uses_host_memory(&self) -> bool {
        self.dispatcher().uses_host_memory()
    }

    pub(crate) fn note_shape(&self, workload: Workload, element_bytes: usize, shape: TileShape) {
        let mut in_use = lock(&self.0.tunings_in_use);
        in_use.retain(|tuning| !tuning.covers(workload, element_bytes));
        in_use.push(Tuning::new(workload, element_bytes).with_shape(shape));
    }

    /// A program in this version of OpenCL C, unless the queue's options name one.
    pub(crate) fn program_in(
        &self,
        standard: &str,
        primitive: &'static str,
        source: &str,
    ) -> Result<Arc<Program>> {
        self.compiler().program(standard, primitive, source)
    }

    pub(crate) fn pack_binaries<'a>(
        &self,
        programs: impl IntoIterator<Item = &'a Program>,
    ) -> Result<Vec<u8>> {
        self.compiler().save_binary(&Vec::from_iter(programs))
    }

    pub(crate) fn scratch(&self, len: usize, element_bytes: usize) -> Result<Scratch<'_>> {
        Scratch::new(self.allocator(), len, element_bytes)
    }

    /// Lends `launch` a mailbox with `slots` values of `value_bytes`, and an unused epoch.
    pub(crate) fn with_mailbox(
        &self,
        slots: usize,
        value_bytes: usize,
        launch: impl FnOnce(&Region, u32) -> Result<()>,
    ) -> Result<()> {
        lock(&self.allocator().mailbox).lend(
            Mailbox::bytes_for(slots, value_bytes),
            self.ledger().failed_commands(),
            |bytes| self.allocator().allocate(bytes, 1),
            |region| self.fill_region(region, &[0]),
            launch,
        )
    }

    /// Copies as many bytes as `to` has.
    pub(crate) fn copy_region(&self, from: &Region, to: &Region) -> Result<()> {
        self.dispatcher().copy(from, to)
    }

    /// Sets every element to `value`, given as one element's bytes.
    pub(crate) fn fill_region(&self, region: &Region, value: &[u8]) -> Result<()> {
        self.dispatcher().fill(region, value)
    }
}

// The parts, for the rest of the runtime.
impl Queue {
    pub(super) fn around(
        settings: QueueBuilder,
        family: Family,
        shared: Arc<Shared>,
        commands: CommandQueue,
    ) -> Self {
        let asks_for_events = settings.device.quirks().hides_failures_from_waits;
        let ledger = Arc::new(Ledger::new(Arc::new(commands), asks_for_events));
        let dispatcher = Dispatcher {
            allocator: Allocator::new(shared.heap.clone(), &shared.allocators, ledger.clone()),
            ledger,
            recorder: settings.timing.then(Recorder::default),
            turns: shared.turns.clone(),
            family,
        };
        let (side_commands, tunings_in_use) = Default::default();
        Self(Arc::new(State { dispatcher, side_commands, shared, settings, tunings_in_use }))
    }

    pub(super) fn shared(&self) -> &Arc<Shared> {
        &self.0.shared
    }

    pub(super) fn context(&self) -> &Context {
        self.dispatcher().context()
    }

    pub(super) fn dispatcher(&self) -> &Dispatcher {
        &self.0.dispatcher
    }

    pub(super) fn allocator(&self) -> &Allocator {
        &self.dispatcher().allocator
    }

    pub(super) fn ledger(&self) -> &Arc<Ledger> {
        &self.dispatcher().ledger
    }

    pub(super) fn commands(&self) -> &Arc<CommandQueue> {
        &self.ledger().commands
    }

    /// A second stream of commands, for uploads that overlap this queue's work.
    pub(super) fn side_commands(&self) -> Result<Arc<CommandQueue>> {
        self.context().queue_in(&self.0.side_commands, self.settings().timing)
    }

    pub(super) fn compiler(&self) -> Compiler<'_> {
        Compiler {
            context: self.context(),
            programs: &self.shared().programs,
            family: self.family(),
            options: &self.settings().compiler_options,
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Queue({}, {} family)", self.device(), self.family())
    }
}
