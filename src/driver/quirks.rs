//! The faults of drivers that the host's code works round. Code elsewhere asks about a fault,
//! never about a driver.

use crate::driver::info::{DeviceInfo, DeviceKind};

/// NVIDIA's fill hangs or faults where it passes 2^31 bytes into a buffer. No device fills further
/// than this, so that the way round is tested without a GPU.
pub const FILL_REACH: usize = 1 << 30;

pub struct Quirks {
    /// NVIDIA allocates at a buffer's first use, which may come after a call has changed data.
    /// Assumed of any driver not known to differ.
    pub allocates_at_first_use: bool,
    /// PoCL tells of a failed command only in its event, as OpenCL allows. Assumed of any driver
    /// but NVIDIA's, which fails the enqueue or the next wait, and so is spared the events.
    pub hides_failures_from_waits: bool,
    /// PoCL may still use a failed command's event after the last release of it.
    pub uses_released_events: bool,
    /// PoCL ends the process if memory has run out by a buffer's first use. It allocates at once,
    /// and reports a shortage, only when asked for host memory, which on a CPU is the same.
    pub aborts_without_memory: bool,
    /// Intel's CPU runtime builds each fill in a second copy, and ends the process without room.
    pub max_fill_bytes: usize,
    /// PoCL before 7 keeps a record for each size of a kernel's launch. If two launches overlap it
    /// can release the wrong one, and then ends the process.
    pub miscounts_overlapping_launches: bool,
    /// PoCL builds sub-group shuffles and ballots from barriers, and version 5 gets shuffles wrong.
    pub botches_shuffles: bool,
    /// PoCL 7 recomputes values after a barrier instead of keeping them. It thereby repeats loads
    /// of memory that has changed since, and can crash.
    pub repeats_loads: bool,
    /// PoCL compiles every kernel once more to hand out a binary, launched or not, and under locks
    /// that launches need. It has a cache of its own.
    pub recompiles_for_binaries: bool,
    /// NVIDIA says that every kernel allows 256 work-items, but fits it to its required size.
    /// llvmpipe says 32, and runs as many as the device allows.
    pub understates_work_groups: bool,
    /// PoCL takes a value of any size for a `typedef` or `struct`. Assumed of every CPU runtime.
    pub takes_values_of_any_size: bool,
    /// Oclgrind goes on treating filled memory as uninitialised.
    pub overlooks_fills: bool,
    /// Oclgrind knows which bytes are initialised only as far as a buffer's last upload or copy was long,
    /// and a new buffer inherits that record from a freed one.
    pub misjudges_reused_memory: bool,
    /// Oclgrind's checks crash if several threads enqueue.
    pub needs_one_thread: bool,
    /// Oclgrind objects to an exchange on unwritten memory even where the old value is dropped.
    pub objects_to_blind_exchange: bool,
    /// Oclgrind reports every race, also a volatile load of a word that is stored atomically.
    pub reports_races: bool,
    /// Oclgrind cannot run the intrinsic that is left by inlining a function that returns a struct.
    pub cannot_inline: bool,
    /// Rusticl ends the process on `__builtin_prefetch`. Assumed of every built-in of clang's that
    /// leaves code behind, on any runtime not known to take them.
    pub chokes_on_built_ins: bool,
    /// llvmpipe silently ends every loop once a work-item has made 65,535 turns in all.
    pub cuts_loops_short: bool,
    /// Rusticl keeps every copied struct in memory, and llvmpipe's time to compile a kernel grows
    /// faster than the square of such copies.
    pub compiles_slowly: bool,
    /// Rusticl's compiler crashes on a union that starts as a constant other than zero, and on some
    /// copies of a struct through a cast from bytes.
    pub botches_type_punning: bool,
    /// Rusticl can drop a store to a struct that is copied and then stored to again.
    pub drops_copied_stores: bool,
    /// Rusticl drops the rounding of an integer that is cast to a float and back.
    pub folds_casts: bool,
    /// Rusticl's `fma` of floats gives -0 for `0 * -1 + 0`.
    pub botches_fma_of_zero: bool,
    /// llvmpipe leaves a float over a constant 0 undefined.
    pub botches_division_by_zero: bool,
    /// On llvmpipe 22, a struct may be copied in pieces wider than its alignment, whose addresses
    /// are then rounded down. Version 25 is right.
    pub misaligns_copies: bool,
    /// Rusticl 22 counts a kernel's local memory twice.
    pub doubles_local_memory: bool,
    /// llvmpipe 22 runs the kernels that pass its limit only by that count.
    pub lends_double_local_memory: bool,
    /// Rusticl starts no command before a flush, as OpenCL allows. Assumed of any driver not known
    /// to start them by itself, which NVIDIA's does not on Windows.
    pub waits_for_flush: bool,
    /// Apple's fill is reported to read its pattern after the call has returned, and to go wrong
    /// without an event.
    pub fills_late: bool,
    /// Whether the limit on the size of a kernel's arguments is left for the driver to enforce.
    /// PoCL takes more than it says, and NVIDIA's compiler names the limit.
    pub judges_argument_size: bool,
}

impl Quirks {
    pub(crate) fn of(info: &DeviceInfo, compute_capability: u32) -> Self {
        let (platform, on_cpu) = (&info.platform, info.kind == DeviceKind::Cpu);
        let nvidia = compute_capability > 0;
        let pocl = on_cpu && platform == "Portable Computing Language";
        let major = info.driver.split('.').next().and_then(|major| major.parse().ok());
        let oclgrind = platform == "Oclgrind";
        let intel_cpu = on_cpu && platform.contains("Intel");
        let rusticl = platform == "rusticl";
        let llvmpipe = info.name.starts_with("llvmpipe");
        let old_llvmpipe = llvmpipe && major.unwrap_or(0) < 25;
        Self {
            allocates_at_first_use: !pocl && !oclgrind,
            hides_failures_from_waits: !nvidia,
            uses_released_events: pocl,
            aborts_without_memory: pocl,
            max_fill_bytes: if intel_cpu { 1 << 20 } else { usize::MAX },
            miscounts_overlapping_launches: pocl && major.unwrap_or(0u32) < 7,
            botches_shuffles: pocl,
            repeats_loads: pocl && major == Some(7),
            recompiles_for_binaries: pocl,
            understates_work_groups: nvidia || llvmpipe,
            takes_values_of_any_size: on_cpu,
            overlooks_fills: oclgrind,
            misjudges_reused_memory: oclgrind,
            needs_one_thread: oclgrind,
            objects_to_blind_exchange: oclgrind,
            reports_races: oclgrind,
            cannot_inline: oclgrind,
            chokes_on_built_ins: !(pocl || intel_cpu || oclgrind),
            cuts_loops_short: llvmpipe,
            compiles_slowly: llvmpipe,
            botches_type_punning: rusticl,
            drops_copied_stores: rusticl,
            folds_casts: rusticl,
            botches_fma_of_zero: rusticl,
            botches_division_by_zero: llvmpipe,
            misaligns_copies: old_llvmpipe,
            doubles_local_memory: rusticl,
            lends_double_local_memory: old_llvmpipe,
            waits_for_flush: !(pocl || oclgrind || (nvidia && cfg!(target_os = "linux"))),
            fills_late: platform == "Apple",
            judges_argument_size: pocl || intel_cpu || oclgrind || nvidia,
        }
    }
}
