//! The one error type, and its kinds.

/// The result of every fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. The queue still works, except after [`Error::Forked`] and some cases of
/// [`Error::Driver`]. To decide what to do about it, match on its [`kind`](Self::kind).
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The machine has no OpenCL runtime, or none with a usable device.
    #[error("no OpenCL device found; {INSTALL_ADVICE}")]
    NoDevice,

    /// There are devices, but not the one asked for.
    #[error("no OpenCL device matches {wanted}; choose one of: {available}")]
    #[non_exhaustive]
    DeviceNotFound {
        /// What was asked for.
        wanted: String,
        /// The devices that there are.
        available: String,
    },

    /// A buffer was given to a queue or plan of another device.
    #[error(
        "the buffer is on another device ({buffer}) than the queue ({queue}); \
         read it with `to_vec` and upload it to this queue"
    )]
    #[non_exhaustive]
    WrongDevice {
        /// The buffer's device.
        buffer: String,
        /// The queue's device.
        queue: String,
    },

    /// An argument has the wrong number of elements. Nothing was written.
    #[error("{primitive}: the length of `{argument}` is {actual}, but it must be {expected}")]
    #[non_exhaustive]
    LengthMismatch {
        /// The primitive or function.
        primitive: &'static str,
        /// The argument at fault.
        argument: &'static str,
        /// The length needed.
        expected: usize,
        /// The length given.
        actual: usize,
    },

    /// An output has no room for all the results. Its contents are unspecified. Where only the device
    /// learns the count, as in most `_into` calls, the error is [`BadIndex`](Self::BadIndex).
    #[error("{primitive}: the length of `{argument}` is {actual}, but there are {needed} results")]
    #[non_exhaustive]
    OutputTooShort {
        /// The primitive.
        primitive: &'static str,
        /// The argument at fault.
        argument: &'static str,
        /// The least length that would do.
        needed: usize,
        /// The length given.
        actual: usize,
    },

    /// An index or range lies outside a buffer or view. Bad offsets and ranks are
    /// [`InvalidArgument`](Self::InvalidArgument), or on the device [`BadIndex`](Self::BadIndex).
    #[error("{wanted} is out of range for a buffer or view of length {len}")]
    #[non_exhaustive]
    OutOfRange {
        /// The index or range.
        wanted: String,
        /// The length of the buffer or view.
        len: usize,
    },

    /// Memory ran out, or one buffer would be larger than the device allows.
    #[error("out of memory: {details}; drop other buffers or work on smaller pieces")]
    #[non_exhaustive]
    OutOfMemory {
        /// How much was needed, and the limit.
        details: String,
    },

    /// An option, parameter or environment variable has a value that makes no sense.
    #[error("{0}")]
    InvalidArgument(String),

    /// The device or kernel family cannot do what was asked.
    #[error("{0}")]
    Unsupported(String),

    /// A program did not compile.
    #[error(
        "{primitive}: the OpenCL program did not build; check your OpenCL C, any parameters \
         set by `with` and the compiler options. The compiler said:\n{log}"
    )]
    #[non_exhaustive]
    Build {
        /// The primitive whose program it is.
        primitive: &'static str,
        /// The compiler's log.
        log: String,
    },

    /// A kernel's source file could not be read.
    #[error("cannot read `{}`: {reason}", path.display())]
    #[non_exhaustive]
    UnreadableFile {
        /// The file.
        path: std::path::PathBuf,
        /// What the operating system said.
        reason: String,
    },

    /// A saved program binary is damaged or was made for something else.
    #[error("cannot load the program binary: {0}; save it again from this program and device")]
    InvalidBinary(String),

    /// A kernel met an index, offset or count out of range and skipped the access. That call's
    /// output is unspecified. A call that does not wait reports this at its thread's next wait, or
    /// when its output is first read.
    #[error("{primitive}: {problem} on the device; that call's output is invalid")]
    #[non_exhaustive]
    BadIndex {
        /// The primitive that met it.
        primitive: &'static str,
        /// What was wrong.
        problem: &'static str,
    },

    /// This process was made by `fork`, without `exec`, from one that had already used the crate.
    #[error(
        "OpenCL cannot be used after `fork`, because the driver's threads stay in the parent \
         process; fork before the first use of clprims, or start the child with `exec`, as \
         `std::process::Command` does"
    )]
    Forked,

    /// The OpenCL driver refused a call, or failed a command that it had taken. The latter is
    /// reported as [`BadIndex`](Self::BadIndex) is.
    #[error("{call} failed with OpenCL error {code} ({reason})")]
    #[non_exhaustive]
    Driver {
        /// The OpenCL function.
        call: &'static str,
        /// Its error code.
        code: i32,
        /// What the code stands for.
        reason: String,
    },
}

/// What an [`Error`] asks of its caller. Unlike the wording, a kind is part of the API.
///
/// ```
/// # use clprims::*;
/// let device = match Device::by_name("a card that we prefer") {
///     Err(error) if error.kind() == ErrorKind::NoDevice => Device::best()?,
///     found => found?,
/// };
/// let refusal = Queue::new(&device)?.zeros::<u64>(usize::MAX).unwrap_err();
/// assert_eq!(refusal.kind(), ErrorKind::OutOfMemory);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no device, or not the one asked for. Choose another, or work on the host.
    NoDevice,
    /// The device or kernel family cannot do this. Use another type, strategy or device.
    Unsupported,
    /// Memory ran out. Drop other buffers or work on smaller pieces, and call again.
    OutOfMemory,
    /// An output has no room for all the results. Call again with a longer one.
    OutputTooShort,
    /// The lengths of the arguments disagree. Nothing was written.
    LengthMismatch,
    /// An index or range on the host lies outside its buffer or view.
    OutOfRange,
    /// A buffer is on another device. Copy it to the queue's.
    WrongDevice,
    /// Some other argument, option or environment variable is wrong. Correct it.
    InvalidArgument,
    /// OpenCL C did not compile. Show the message, which holds the compiler's log, to its author.
    Build,
    /// A kernel's source file could not be read. Check its path.
    UnreadableFile,
    /// A saved program binary is of no use here. Go on without it: the program will be compiled.
    InvalidBinary,
    /// A kernel met a bad index, offset or count, perhaps in an earlier call. Discard that call's
    /// output, and whatever was computed from it.
    BadIndex,
    /// This process is the child of a `fork`, and can use no device.
    Forked,
    /// The driver refused a call or failed a command. Discard the output; the queue may be lost.
    Driver,
}

impl Error {
    /// The kind of this error, to compare or match on.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::NoDevice | Self::DeviceNotFound { .. } => ErrorKind::NoDevice,
            Self::WrongDevice { .. } => ErrorKind::WrongDevice,
            Self::LengthMismatch { .. } => ErrorKind::LengthMismatch,
            Self::OutputTooShort { .. } => ErrorKind::OutputTooShort,
            Self::OutOfRange { .. } => ErrorKind::OutOfRange,
            Self::OutOfMemory { .. } => ErrorKind::OutOfMemory,
            Self::InvalidArgument(_) => ErrorKind::InvalidArgument,
            Self::Unsupported(_) => ErrorKind::Unsupported,
            Self::Build { .. } => ErrorKind::Build,
            Self::UnreadableFile { .. } => ErrorKind::UnreadableFile,
            Self::InvalidBinary(_) => ErrorKind::InvalidBinary,
            Self::BadIndex { .. } => ErrorKind::BadIndex,
            Self::Forked => ErrorKind::Forked,
            Self::Driver { .. } => ErrorKind::Driver,
        }
    }

    /// Adds a call's whole need to an error about one of its allocations.
    pub(crate) fn needing(self, primitive: &str, bytes: usize) -> Self {
        match self {
            Self::OutOfMemory { details } => Self::OutOfMemory {
                details: format!(
                    "{primitive} needs {bytes} bytes besides its input, of which {details}"
                ),
            },
            other => other,
        }
    }
}

const INSTALL_ADVICE: &str = if cfg!(target_os = "linux") {
    "install your GPU's OpenCL driver, or a CPU runtime: `sudo apt install pocl-opencl-icd` \
     (Fedora: `sudo dnf install pocl`; Arch: `sudo pacman -S pocl`)"
} else {
    "install your GPU's driver, or a CPU runtime such as PoCL or Intel's"
};

pub(crate) fn check_len(
    primitive: &'static str,
    argument: &'static str,
    expected: usize,
    actual: usize,
) -> Result<()> {
    if expected == actual {
        return Ok(());
    }
    Err(Error::LengthMismatch { primitive, argument, expected, actual })
}

pub(crate) fn check_room(
    primitive: &'static str,
    argument: &'static str,
    needed: usize,
    actual: usize,
) -> Result<()> {
    if needed <= actual {
        return Ok(());
    }
    Err(Error::OutputTooShort { primitive, argument, needed, actual })
}
