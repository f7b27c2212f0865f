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
    /// How far another mean and deviation may lie from these.
    slack: [f64; 2],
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
        let (rows, offsets) = grouped_rows(queue, &labels.ids)?;
        let mut readings =
            rows.as_ref().map_or(values.clone(), |rows| values.take(rows)).to_buffer()?;
        let mut summaries = vec![GroupSummary::default(); offsets.len() - 1];
        SegmentedReduce::stats(queue)?.run(&readings, &offsets, &mut summaries)?;
        SegmentedSort::new(queue)?.sort(&mut readings, &offsets)?;

        // Fetch only each group's id, and the two readings on either side of each quartile.
        let starts = queue.array(&offsets[..summaries.len()])?;
        let first_rows = rows.map_or(Ok(offsets.clone()), |rows| rows.take(starts).to_vec())?;
        let places = summaries.iter().zip(offsets).flat_map(|(group, start)| {
            quartiles::ranks(group.count as usize).into_iter().map(move |rank| start + rank as u32)
        });
        let sides = Array::from(readings).take(queue.array(Vec::from_iter(places))?).to_vec()?;
        let mut groups = vec![Group::on_host::<T>(&[]); count];
        for ((summary, sides), row) in summaries.into_iter().zip(sides.chunks(6)).zip(first_rows) {
            groups[labels.ids[row as usize] as usize] = Group::of_summary(summary, sides);
        }
        Ok(Self { labels, groups })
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

/// The rows of each id together, unless they are so already, and where each id's start and end.
fn grouped_rows(queue: &Queue, ids: &[u32]) -> Result<(Option<Array<u32>>, Vec<u32>)> {
    // That spares a first run on the sample the compile of a sort.
    if ids.is_sorted() {
        let starts = (0..ids.len()).filter(|&row| row == 0 || ids[row] != ids[row - 1]);
        return Ok((None, starts.chain([ids.len()]).map(|row| row as u32).collect()));
    }
    let (mut rows, mut offsets) = (queue.zeros(ids.len())?, queue.zeros(ids.len() + 1)?);
    let groups = GroupBy::new(queue)?.run(ids, &mut rows, &mut offsets)?;
    Ok((Some(rows.into()), offsets.slice(..=groups)?.to_vec()?))
}

impl Group {
    /// `sides` are the readings at the quartiles' ranks.
    pub fn new<T: Real>(count: usize, [mean, std_dev, min, max]: [f64; 4], sides: &[T]) -> Self {
        let [min, max] = [min, max].map(|extreme| T::nearest(extreme).as_typed());
        // An array's mean is rounded to a `T`.
        let slack = [T::EPSILON / 2.0 * mean.abs(), 0.0]
            .map(|rounding| allowed_error(mean, std_dev) + rounding);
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
            && (self.mean - other.mean).abs() <= other.slack[0]
            && (self.std_dev - other.std_dev).abs() <= other.slack[1];
        self.count == other.count && (figures_agree || (self.count == 0 && self.mean.is_nan()))
    }
}
