//! How every primitive takes its source: it fuses the steps that its kernels can run, and has the
//! others done first.

use std::borrow::Cow;
use std::marker::PhantomData;

use crate::plan::kernels::COUNT_TOO_LARGE;
use crate::plan::programs::Programs;
use crate::plan::recipe::Fuses;
use crate::primitives::evaluation::evaluate;
use crate::runtime::memory::scratch::Scratch;
use crate::runtime::transfer::argument::{Output, Readable, Writable};
use crate::runtime::transfer::operand::Operand;
use crate::runtime::transfer::source::{Column, Columns, DeviceCount, Source};
use crate::types::error::{Error, Result, check_len};

const ALL: usize = usize::MAX;

/// A source that kernels can read as it is.
pub struct Reading<'a> {
    /// The plan's, with any steps that they fuse.
    pub programs: Cow<'a, Programs>,
    columns: Vec<Operand<'a>>,
    /// The length of the columns as they were given.
    given_len: usize,
    /// That of the elements, before any count cut them short.
    uncut_len: usize,
    evaluated: Option<Scratch<'a>>,
}

/// One argument of a call, cut to the elements that take part.
pub struct Part<'a, T> {
    operand: Operand<'a>,
    _evaluated: Option<Scratch<'a>>,
    element: PhantomData<T>,
}

impl<'a> Reading<'a> {
    /// Reads the plan's main input, to which its count applies.
    pub fn new<T>(programs: &'a Programs, input: &'a impl Columns<T>) -> Result<Self> {
        Self::fusing(programs, input, programs.recipe().fuses)
    }

    /// The same for a call that fuses less than the plan's others.
    pub fn fusing<T>(
        programs: &'a Programs,
        input: &'a impl Columns<T>,
        fuses: Fuses,
    ) -> Result<Self> {
        let source = input.source(programs.recipe().primitive)?;
        let needed = match (programs.count(), &source.derived) {
            (Some(count), Some(_)) if !fuses.map => read_count(programs, count)?,
            _ => ALL,
        };
        Self::of(programs, source, fuses, needed)?.counted()
    }

    /// For data that the plan overwrites.
    pub fn in_place<T>(programs: &'a Programs, data: &'a mut impl Output<T>) -> Result<Self> {
        Self::of_operands(programs, vec![data.operand_mut()])
    }

    pub fn of_operands(programs: &'a Programs, operands: Vec<Operand<'a>>) -> Result<Self> {
        Self::of(programs, Source::of_columns(operands), Fuses::NOTHING, ALL)?.counted()
    }

    /// Reads an input of any length, to which the plan's count does not apply.
    pub fn uncounted<T>(programs: &'a Programs, input: &'a impl Columns<T>) -> Result<Self> {
        Self::of(programs, input.source(programs.recipe().primitive)?, Fuses::NOTHING, ALL)
    }

    /// Past the first `needed` elements, columns may hold anything, so they are not evaluated.
    fn of(programs: &'a Programs, source: Source<'a>, fuses: Fuses, needed: usize) -> Result<Self> {
        let Source { columns, derived } = source;
        let len = columns.first().map_or(0, |column| column.len);
        let mut reading = Self {
            programs: Cow::Borrowed(programs),
            columns,
            given_len: len,
            uncut_len: len,
            evaluated: None,
        };
        let Some(derived) = derived.as_deref() else { return Ok(reading) };
        // The plan's own count is among the elements that are kept, so it must come last.
        let (is_filtered, is_last) = (derived.derivation.filters() > 0, programs.count().is_none());
        let is_fused = fuses.map && (!is_filtered || (fuses.filter && is_last));
        if is_fused {
            reading.programs = Cow::Owned(programs.deriving(derived));
        }
        match &derived.count {
            Some(count) if is_fused && fuses.count && is_last => {
                reading.programs.to_mut().set_count(count.clone());
            }
            Some(count) => reading.cut_to(count)?,
            None => {}
        }
        if !is_fused {
            if !is_filtered {
                reading.shorten(needed);
            }
            let (queue, element_bytes) = (programs.queue(), derived.derivation.element.bytes);
            if reading.is_on_host() {
                queue.check_whole("a `Lazy`", reading.len().saturating_mul(element_bytes))?;
            }
            let room = queue.scratch(reading.len(), element_bytes)?;
            let kept = evaluate(programs, derived, std::mem::take(&mut reading.columns), &room)?;
            reading.columns.push(Operand::device(&room.part(0, kept)));
            reading.evaluated = Some(room);
            if is_filtered {
                reading.uncut_len = kept;
                // An array is only as long as what its filter keeps.
                if derived.derivation.formula.is_some() {
                    reading.given_len = kept;
                }
            }
        }
        Ok(reading)
    }

    /// Applies the plan's count, unless its kernels will.
    fn counted(mut self) -> Result<Self> {
        // No kernel need run on an empty input.
        if !self.programs.has_count() || self.len() == 0 {
            self.cut_to_count()?;
        }
        Ok(self)
    }

    fn cut_to_count(&mut self) -> Result<()> {
        self.programs.count().cloned().map_or(Ok(()), |count| self.cut_to(&count))
    }

    /// Waits for `count`.
    fn cut_to(&mut self, count: &DeviceCount) -> Result<()> {
        let len = read_count(&self.programs, count)?;
        if len > self.len() {
            let primitive = self.programs.recipe().primitive;
            return Err(Error::BadIndex { primitive, problem: COUNT_TOO_LARGE });
        }
        self.shorten(len);
        Ok(())
    }

    fn shorten(&mut self, len: usize) {
        self.columns.iter_mut().for_each(|column| *column = column.split_off_front(len));
    }

    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, |column| column.len)
    }

    /// Reads another input, which has an element for each of this one's.
    pub fn beside<'b, U>(
        &mut self,
        programs: &'b Programs,
        argument: &'static str,
        input: &'b impl Columns<U>,
    ) -> Result<Part<'b, U>> {
        let call = programs.recipe().primitive;
        let source = input.source(call)?;
        if source.derived.is_some() && self.programs.has_count() {
            self.cut_to_count()?;
        }
        let mut other = Reading::of(programs, source, Fuses::NOTHING, self.len())?;
        check_len(call, argument, self.uncut_len, other.uncut_len)?;
        check_len(call, argument, self.len(), other.len().min(self.len()))?;
        other.shorten(self.len());
        Ok(other.part())
    }

    /// Takes an output that has an element for each of the columns'.
    pub fn output<'b, U>(
        &self,
        argument: &'static str,
        output: &'b mut impl Output<U>,
    ) -> Result<Part<'b, U>> {
        Self::output_of_all(std::slice::from_ref(self), argument, output)
    }

    /// The same for the columns of one or more readings, end to end.
    pub fn output_of_all<'b, U>(
        all: &[Self],
        argument: &'static str,
        output: &'b mut impl Output<U>,
    ) -> Result<Part<'b, U>> {
        let (mut operand, call) = (output.operand_mut(), all[0].programs.recipe().primitive);
        check_len(call, argument, all.iter().map(|reading| reading.given_len).sum(), operand.len)?;
        let operand = operand.split_off_front(all.iter().map(Self::len).sum());
        Ok(Part { operand, _evaluated: None, element: PhantomData })
    }

    /// The same for kernels that overwrite as much of it as they read.
    pub fn overwritten<'b, U>(&self, output: &'b mut impl Output<U>) -> Result<Operand<'b>> {
        let operand = self.output("output", output)?.operand;
        // Only the kernels know where the tail begins that must be kept.
        Ok(if self.programs.has_count() { operand } else { operand.overwritten() })
    }

    pub fn is_on_host(&self) -> bool {
        self.columns.iter().any(Operand::is_on_host)
    }

    pub fn columns(&self) -> Vec<Operand<'_>> {
        self.columns.iter().map(Operand::shared).collect()
    }

    /// Takes the columns, for [`Programs::stream`]. The reading must outlive them.
    pub fn take_columns(&mut self) -> Vec<Operand<'a>> {
        std::mem::take(&mut self.columns)
    }

    /// The one column of a source with no fused map, as elements of `T`.
    pub fn part<T>(mut self) -> Part<'a, T> {
        Part {
            operand: self.columns.swap_remove(0),
            _evaluated: self.evaluated,
            element: PhantomData,
        }
    }
}

/// Waits for `count`.
fn read_count(programs: &Programs, count: &DeviceCount) -> Result<usize> {
    let refusal = |reason| Error::Unsupported(format!("{}: {reason}", programs.recipe().primitive));
    let count = programs.queue().view::<u64>(count.as_ref().map_err(refusal)?).get(0)?;
    Ok(usize::try_from(count).unwrap_or(ALL))
}

impl<T> Columns<T> for Part<'_, T> {
    fn source(&self, _: &'static str) -> Result<Source<'_>> {
        Ok(Source::of_columns(vec![self.operand()]))
    }
}

impl<T> Column<T> for Part<'_, T> {
    fn column(&self) -> Result<Operand<'_>> {
        Ok(self.operand())
    }
}

impl<T> Readable<T> for Part<'_, T> {
    fn operand(&self) -> Operand<'_> {
        self.operand.shared()
    }
}

impl<T> Writable<T> for Part<'_, T> {
    fn operand_mut(&mut self) -> Operand<'_> {
        self.operand.front(usize::MAX)
    }
}

impl<T> Output<T> for Part<'_, T> {}
