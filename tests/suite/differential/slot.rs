//! An argument in any of the places that a call accepts, between guard values.

use std::ops::Range;

use bytemuck::cast_slice;
use clprims::*;

use super::case::Case;
use crate::support::any_bits;

enum Place<T> {
    Buffer(Buffer<T>),
    View(Buffer<T>),
    Slice(Vec<T>),
    Pinned(Pinned<T>),
}

pub struct Slot<T> {
    place: Place<T>,
    /// What it held at first, guards included.
    original: Vec<T>,
    range: Range<usize>,
}

/// A call that returns its count, or else writes it to the output that it is given.
type Counting<'a> = &'a mut dyn FnMut(Option<&mut dyn Output<u64>>) -> Result<Option<usize>>;

impl Case {
    pub fn slot<T: Element>(&mut self, data: &[T]) -> Slot<T> {
        let choice = if self.all_on_host { 19 } else { self.rng.u8(..20) };
        let start = if choice < 3 || self.rng.u8(..4) == 0 { 0 } else { self.rng.usize(1..70) };
        let guards = any_bits(&mut self.rng, if choice < 3 { 0 } else { start + 40 });
        let original = [&guards[..start], data, &guards[start..]].concat();
        let place = match choice {
            ..3 => Place::Buffer(self.queue.upload(&original).unwrap()),
            3..13 => Place::View(self.queue.upload(&original).unwrap()),
            13 => {
                let mut pinned = self.queue.pinned(original.len()).unwrap();
                pinned.copy_from_slice(&original);
                Place::Pinned(pinned)
            }
            _ => Place::Slice(original.clone()),
        };
        Slot { place, original, range: start..start + data.len() }
    }

    /// An output, full of junk.
    pub fn room<T: Element>(&mut self, len: usize) -> Slot<T> {
        let junk = any_bits(&mut self.rng, len);
        self.slot(&junk)
    }

    /// An output for a count that is known only afterwards: just long enough, or longer.
    pub fn room_for<T: Element>(&mut self, needed: usize) -> Slot<T> {
        let spare = [0, 1, self.len - needed][self.rng.usize(..3)];
        self.room(needed + spare)
    }

    #[track_caller]
    pub fn expect_count(&mut self, expected: usize, call: Counting) -> Result<()> {
        if self.rng.bool() {
            assert_eq!(call(None)?, Some(expected));
        } else {
            let mut count = self.room(1);
            call(Some(&mut *count.output()))?;
            count.expect(&[expected as u64]);
        }
        Ok(())
    }
}

// Trait objects, so that each call is compiled once for all mixes of places.
impl<T: Element> Slot<T> {
    pub fn input(&self) -> Box<dyn Input<T> + '_> {
        let range = self.range.clone();
        match &self.place {
            Place::Buffer(buffer) => Box::new(buffer),
            Place::View(buffer) => Box::new(buffer.slice(range).unwrap()),
            Place::Slice(all) => Box::new(&all[range]),
            Place::Pinned(all) => Box::new(&all[range]),
        }
    }

    pub fn output(&mut self) -> Box<dyn Output<T> + '_> {
        let range = self.range.clone();
        match &mut self.place {
            Place::Buffer(buffer) => Box::new(buffer),
            Place::View(buffer) => Box::new(buffer.slice_mut(range).unwrap()),
            Place::Slice(all) => Box::new(&mut all[range]),
            Place::Pinned(all) => Box::new(&mut all[range]),
        }
    }

    pub fn original(&self) -> &[T] {
        &self.original[self.range.clone()]
    }

    /// The first `len` elements, after checking that nothing else has changed.
    #[track_caller]
    pub fn front(&self, len: usize) -> Vec<T> {
        let now = match &self.place {
            Place::Buffer(buffer) | Place::View(buffer) => buffer.to_vec().unwrap(),
            Place::Slice(all) => all.clone(),
            Place::Pinned(all) => all.to_vec(),
        };
        let (start, end) = (self.range.start, self.range.start + len);
        assert_same_bits(&now[..start], &self.original[..start], "the guards before");
        assert_same_bits(&now[end..], &self.original[end..], "the tail and the guards after");
        now[start..end].to_vec()
    }

    /// Checks that it starts with `front`, and that nothing else has changed.
    #[track_caller]
    pub fn expect(&self, front: &[T]) {
        assert_same_bits(&self.front(front.len()), front, "the output");
    }
}

#[track_caller]
fn assert_same_bits<T: Element>(found: &[T], expected: &[T], part: &str) {
    assert_same_bytes(cast_slice(found), cast_slice(expected), size_of::<T>(), part);
}

#[track_caller]
fn assert_same_bytes(found: &[u8], expected: &[u8], size: usize, part: &str) {
    if found != expected {
        let pairs = found.chunks(size).zip(expected.chunks(size));
        let first = pairs.enumerate().find(|(_, (found, expected))| found != expected);
        let len = expected.len() / size;
        panic!("in {part}, of {len} elements: (index, (found, expected)) is {first:?}");
    }
}
