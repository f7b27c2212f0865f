//! The statistics of each station, year or month, on the device and on the CPU.

use anyhow::{Result, ensure};
use clprims::{array::Array, *};

use crate::precision::{Real, allowed_error};
use crate::quartiles;
use crate::reader::Labels;

/// With no readings, all but the count is NaN.
#[derive(Debug, Clone)]
pub struct Group {
    pub count: usize,
    pub mean: f64,
    pub std_dev: f64,
    pub min: f64,
    pub max: f64,
    pub quartiles: [f64; 3],
    /// How far another mean or deviation may lie from these.
    slack: f64,
}

pub struct Table<'a> {
    pub labels: &'a Labels,
    /// In the order of the labels' ids.
    groups: Vec<Group>,
}

impl<'a> Table<'a> {
    pub fn on_device<T: Real>(values: &Array<T>, labels: &'a Labels, all: &Group) -> Result<Self> {
        let (queue, count) = (values.queue(), labels.group_count());
        if count == 1 {
            return Ok(Self { labels, groups: vec![all.clone()] });
        }
        // Bring each group's readings together, and find where each group starts.
        let (mut ids, mut readings) = (queue.upload(&labels.ids)?, values.to_buffer()?);
        if !labels.ids.is_sorted() {
            let id_bits = count.next_power_of_two().ilog2();
            RadixSort::new(queue)?.bits(..id_bits).sort_pairs(&mut ids, &mut readings)?;
        }
        let offsets =
            Array::from(ids).search(queue.array(Vec::from_iter(0..=count as u32))?).to_vec()?;
        let mut summaries = vec![GroupSummary::default(); count];
        SegmentedReduce::stats(queue)?.run(&readings, &offsets, &mut summaries)?;
        SegmentedSort::new(queue)?.sort(&mut readings, &offsets)?;

        // Fetch only the two readings on either side of each quartile. An empty group may start at
        // the very end.
        let places = summaries.iter().zip(offsets).flat_map(|(group, start)| {
            let start = if group.count == 0 { 0 } else { start };
            quartiles::ranks(group.count as usize).into_iter().map(move |rank| start + rank as u32)
        });
        let sides = Array::from(readings).take(queue.array(Vec::from_iter(places))?).to_vec()?;
        let groups = summaries.into_iter().zip(sides.chunks(6));
        Ok(Self {
            labels,
            groups: groups.map(|(of, sides)| Group::of_summary(of, sides)).collect(),
        })
    }

    pub fn on_host<T: Real>(values: &[T], labels: &'a Labels) -> Self {
        let mut members = vec![Vec::new(); labels.group_count()];
        for (&id, &value) in labels.ids.iter().zip(values) {
            members[id as usize].push(value);
        }
        Self { labels, groups: members.iter().map(|values| Group::on_host(values)).collect() }
    }

    /// Each group with its name, in the order for showing them.
    pub fn rows(&self) -> Vec<(&str, &Group)> {
        self.labels.in_order().into_iter().map(|(name, id)| (name, &self.groups[id])).collect()
    }

    pub fn check(&self, expected: &Self) -> Result<()> {
        for (name, id) in self.labels.in_order() {
            let (found, expected) = (&self.groups[id], &expected.groups[id]);
            ensure!(
                found.agrees_with(expected),
                "for `{name}` the device gave {found:?}, but the CPU {expected:?}"
            );
        }
        Ok(())
    }
}

impl Group {
    /// `sides` are the readings at the quartiles' ranks.
    pub fn new<T: Real>(count: usize, [mean, std_dev, min, max]: [f64; 4], sides: &[T]) -> Self {
        let [min, max] = [min, max].map(|extreme| T::nearest(extreme).as_typed());
        // An array's mean is rounded to a `T`.
        let slack = allowed_error(mean, std_dev) + T::EPSILON * mean.abs();
        Self { count, mean, std_dev, min, max, quartiles: quartiles::between(sides, count), slack }
    }

    fn of_summary<T: Real>(of: GroupSummary, sides: &[T]) -> Self {
        Self::new(of.count as usize, [of.mean, of.std_dev(0), of.min, of.max], sides)
    }

    pub fn on_host<T: Real>(values: &[T]) -> Self {
        let sides = reference::nth(values, &quartiles::ranks(values.len())).unwrap_or_default();
        Self::of_summary(reference::stats(values).map(Into::into).unwrap_or_default(), &sides)
    }

    /// Exactly, or within the library's stated bounds.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let figures_agree = (self.min, self.max, self.quartiles)
            == (other.min, other.max, other.quartiles)
            && (self.mean - other.mean).abs() <= other.slack
            && (self.std_dev - other.std_dev).abs() <= other.slack;
        self.count == other.count && (figures_agree || (self.count == 0 && self.mean.is_nan()))
    }
}
