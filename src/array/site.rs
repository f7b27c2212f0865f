//! The user's call that made a step, for errors that show only later.

use std::collections::BTreeSet;
use std::fmt;
use std::panic::Location;
use std::sync::Mutex;

use crate::runtime::ledger::flags::BAD_INDEX;
use crate::types::error::{Error, Result};
use crate::types::lock::lock;

#[derive(Clone, Copy, PartialEq)]
pub struct Site {
    /// The method.
    pub name: &'static str,
    location: &'static Location<'static>,
}

/// What a kernel can find wrong with an element.
#[derive(Clone, Copy, PartialEq)]
pub enum Problem {
    BadIndex,
    DivisionByZero,
}

/// Each fault's code is its place here, from 1. A program has only so many calls.
static FAULTS: Mutex<Vec<(Site, Problem)>> = Mutex::new(Vec::new());

impl Site {
    /// Every function from the user's call to this one must be `#[track_caller]`.
    #[track_caller]
    pub fn here(name: &'static str) -> Self {
        Self { name, location: Location::caller() }
    }

    /// Names the call in an error, which keeps its kind.
    pub fn blame(self, mut error: Error) -> Error {
        match &mut error {
            Error::LengthMismatch { primitive, .. }
            | Error::OutputTooShort { primitive, .. }
            | Error::BadIndex { primitive, .. }
            | Error::Build { primitive, .. } => {
                let after = if primitive.is_empty() { "" } else { ": " };
                *primitive = interned(format!("{self}{after}{primitive}"));
            }
            Error::InvalidArgument(text)
            | Error::Unsupported(text)
            | Error::OutOfRange { wanted: text, .. }
            | Error::OutOfMemory { details: text } => *text = format!("{self}: {text}"),
            Error::WrongDevice { queue: text, .. } | Error::Driver { reason: text, .. } => {
                *text = format!("{text}, for {self}");
            }
            _ => {}
        }
        error
    }

    /// What a kernel notes when this call meets `problem`. It is never 0.
    pub fn fault_code(self, problem: Problem) -> u32 {
        let mut faults = lock(&FAULTS);
        let place =
            faults.iter().position(|known| *known == (self, problem)).unwrap_or_else(|| {
                faults.push((self, problem));
                faults.len() - 1
            });
        place as u32 + 1
    }
}

/// The error that a fault's code stands for.
pub fn check_fault(code: u32) -> Result<()> {
    let fault = code.checked_sub(1).and_then(|place| lock(&FAULTS).get(place as usize).copied());
    let Some((site, problem)) = fault else { return Ok(()) };
    Err(site.blame(match problem {
        Problem::BadIndex => Error::BadIndex { primitive: "", problem: BAD_INDEX },
        Problem::DivisionByZero => Error::InvalidArgument(
            "integer division by zero; leave such elements out with `filter` or `select`".into(),
        ),
    }))
}

/// Errors hold static names. There are no more of these than calls in the program.
fn interned(text: String) -> &'static str {
    static TEXTS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut texts = lock(&TEXTS);
    let text = texts.get(text.as_str()).copied().unwrap_or_else(|| text.leak());
    texts.insert(text);
    text
}

/// Refuses `len` elements if a `u32` cannot number them. `plan` can.
pub fn check_indices_fit(len: usize, plan: &str) -> Result<()> {
    u32::try_from(len.saturating_sub(1)).map(drop).map_err(|_| {
        Error::InvalidArgument(format!(
            "an array's indices are u32, which cannot number {len} elements; use the plan `{plan}`"
        ))
    })
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` at {}", self.name, self.location)
    }
}
