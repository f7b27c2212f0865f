//! Finds the columns that hold the stations, years and months.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::ReadFlags;
use super::dates::{Dates, month, year};
use super::labels::{By, Labels};
use super::text::{Row, mostly};

/// As in `station year month day time temperature`.
const USUAL_WIDTH: usize = 6;
/// Enough to tell what a column holds.
const JUDGED_ROWS: usize = 50;
const TIME_HEADINGS: [&str; 6] = ["date", "datetime", "time", "timestamp", "day", "month"];
const ID_HEADINGS: [&str; 2] = ["id", "stationid"];
/// Alone, `NO` is more likely Norway.
const LAST_WORDS: [&str; 4] = ["code", "number", "no", "nr"];

fn headings(by: By) -> &'static [&'static str] {
    match by {
        By::Station => &["station", "stations", "stn", "site", "city", "location", "name"],
        By::Year => &["year", "yyyy", "yr"],
        By::Month => &["month", "mm", "mo"],
    }
}

/// Whether `cell` has only words that head a column of labels: `station_id`, but not `City Airport`.
pub fn is_heading(cell: &str) -> bool {
    let [stations, years, months] = [By::Station, By::Year, By::Month].map(headings);
    let known = [stations, years, months, &TIME_HEADINGS, &ID_HEADINGS].concat();
    let mut words = cell.trim_end_matches('.').split(|c: char| !c.is_alphanumeric());
    words.next().is_some_and(|word| is_among(word, &known))
        && words.all(|word| is_among(word, &known) || is_among(word, &LAST_WORDS))
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| word.eq_ignore_ascii_case(known))
}

pub struct Clues<'a> {
    pub flags: &'a ReadFlags,
    /// Empty without a header.
    pub names: &'a [String],
    pub rows: &'a [Row],
    pub width: usize,
    pub readings: usize,
    /// How many leading columns are words between spaces.
    pub words: usize,
}

impl Clues<'_> {
    /// The stations if there are any, then the grouping that was asked for. That one, or else the
    /// stations, may have its column `given`.
    pub fn labels(&self, given: Option<usize>) -> Result<Vec<Labels>> {
        let last = self.flags.by.unwrap_or(By::Station);
        let columns = given.map(|at| at..at + 1).or_else(|| self.find(last));
        ensure!(
            columns.is_some() || self.flags.by.is_none(),
            "found no column that gives the {}; name one with --by-column{}",
            last.word(),
            if last == By::Station { "" } else { ", or give the dates' --date-format" }
        );
        let stations = self.find(By::Station).filter(|_| last != By::Station);
        let found = [(By::Station, stations), (last, columns)].into_iter();
        let labels = |by, columns: Range<usize>| {
            let cells = Vec::from_iter(self.cells(columns.start).filter(|_| by != By::Station));
            Labels::new(by, columns, Dates::of(&cells, self.flags.date_format.as_ref()))
        };
        Ok(found.filter_map(|(by, columns)| Some(labels(by, columns?))).collect())
    }

    /// One column, unless spaces have split the stations' names.
    fn find(&self, by: By) -> Option<Range<usize>> {
        let dates = Dates::of(&[], self.flags.date_format.as_ref());
        let is_headed = |at| self.is_headed(at, headings(by));
        if let Some(at) =
            self.first(|at| is_headed(at) && self.holds(at, |cell| by.read(cell, &dates).is_some()))
        {
            // `Station Name` is one heading.
            let is_split = at + 1 < self.words && self.is_headed(at + 1, &["name"]);
            return Some(at..at + 1 + usize::from(is_split));
        }
        if by == By::Station {
            return self.unheaded_station(&dates);
        }
        let station = self.find(By::Station).unwrap_or_default();
        let first =
            |test: &dyn Fn(usize) -> bool| self.first(|at| !station.contains(&at) && test(at));
        let has_months = |at| at != self.readings && self.holds(at, |cell| month(cell).is_some());
        let is_usual = |at| at == station.end && self.width + 1 == at + USUAL_WIDTH;
        let years = first(&|at| {
            let is_likely = (self.names.is_empty() || has_months(at + 1)) && !self.counts_rows(at);
            self.holds(at, |cell| year(cell).is_some()) && (is_likely || is_usual(at))
        });
        let months = years.map(|at| at + 1).filter(|&at| has_months(at));
        let found = first(&|at| self.holds(at, |cell| dates.read(cell).is_some()));
        found.or(if by == By::Year { years } else { months }).map(|at| at..at + 1)
    }

    fn unheaded_station(&self, dates: &Dates) -> Option<Range<usize>> {
        if self.is_headed(0, &TIME_HEADINGS) {
            return None;
        }
        let is_name = |cell: &str| {
            cell.contains(char::is_alphabetic)
                && dates.read(cell).is_none()
                && month(cell).is_none()
        };
        let words = (0..self.readings).take_while(|&at| self.holds(at, is_name)).count();
        let is_usual = self.width == USUAL_WIDTH
            && self.readings > 1
            && self.holds(1, |cell| year(cell).is_some());
        (words > 0 || is_usual).then(|| 0..words.min(self.words).max(1))
    }

    pub fn starts_with_stations(&self) -> bool {
        self.is_headed(0, headings(By::Station))
    }

    /// Whether the numbers only rise or only fall, without a repeat.
    fn counts_rows(&self, at: usize) -> bool {
        let numbers = Vec::from_iter(self.cells(at).filter_map(|cell| cell.parse::<u32>().ok()));
        numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b)
    }

    fn is_headed(&self, at: usize, words: &[&str]) -> bool {
        let first = self.names.get(at).and_then(|n| n.split(|c: char| !c.is_alphabetic()).next());
        first.is_some_and(|first| is_among(first, words))
    }

    fn first(&self, test: impl Fn(usize) -> bool) -> Option<usize> {
        (0..self.width).find(|&at| at != self.readings && test(at))
    }

    fn cells(&self, at: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().filter_map(move |row| Some(row.cells.get(at)?.as_str()))
    }

    fn holds(&self, at: usize, test: impl Fn(&str) -> bool) -> bool {
        let spread = self.cells(at).step_by(self.rows.len().div_ceil(JUDGED_ROWS).max(1));
        mostly(&Vec::from_iter(spread), |cell| test(cell))
    }
}
