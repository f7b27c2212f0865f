//! The station, year or month that each reading belongs to.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::header::{Row, is_numeric, mostly};

/// As in `station year month day time temperature`.
const USUAL_WIDTH: usize = 6;
#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum By {
    Station,
    Year,
    /// Each calendar month, over all years
    Month,
}

impl By {
    pub fn word(self) -> &'static str {
        match self {
            Self::Station => "station",
            Self::Year => "year",
            Self::Month => "month",
        }
    }

    /// A name as it is, or the year's or month's number without leading zeros.
    fn read(self, cell: &str) -> Option<String> {
        let number = match self {
            Self::Station => return Some(cell.into()),
            Self::Year => year(cell).or_else(|| date(cell)?.0),
            Self::Month => month(cell).or_else(|| date(cell)?.1),
        };
        number.map(|number| number.to_string())
    }

    fn is_headed(self, name: &str) -> bool {
        let words: &[&str] = match self {
            Self::Station => &["station", "stations", "stn", "site", "city", "location", "name"],
            Self::Year => &["year", "yyyy", "yr"],
            Self::Month => &["month", "mm", "mo"],
        };
        starts_with_one_of(name, words)
    }
}

fn starts_with_one_of(heading: &str, words: &[&str]) -> bool {
    let first = heading.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    words.iter().any(|word| word.eq_ignore_ascii_case(first))
}

fn year(cell: &str) -> Option<u16> {
    cell.parse().ok().filter(|year| (1600..=2400).contains(year))
}

fn month(cell: &str) -> Option<u16> {
    let is_named = |name: &&str| [*name, &name[..3]].iter().any(|n| n.eq_ignore_ascii_case(cell));
    let by_name = || Some(MONTHS.iter().position(is_named)? as u16 + 1);
    cell.parse().ok().filter(|month| (1..=12).contains(month)).or_else(by_name)
}

/// The year and month of a date, as far as they are certain: 01/02/2024 has no certain month.
fn date(cell: &str) -> Option<(Option<u16>, Option<u16>)> {
    let day = cell.split(' ').next()?;
    let day = day.split_once('T').map(|(day, _)| day).filter(|day| day.len() >= 8).unwrap_or(day);
    let mut parts = day.split(['-', '/', '.']);
    let (year, month) = match [(); 3].map(|()| parts.next()) {
        [Some(digits), None, _] if matches!(digits.len(), 8 | 10 | 12 | 14) => {
            (Some(year(digits.get(..4)?)?), Some(month(digits.get(4..6)?)?))
        }
        [Some(y), Some(m), d] if y.len() == 4 && (d.is_some() || day.contains('-')) => {
            (year(y), month(m))
        }
        [_, Some(m), Some(y)] => {
            (year(y), month(m).filter(|_| day.contains('.') || !is_numeric(m)))
        }
        _ => return None,
    };
    year.or(month).map(|_| (year, month))
}

fn date_part(cell: &str, part: usize) -> Option<u16> {
    cell.split(['/', '-']).nth(part).filter(|_| date(cell).is_some())?.parse().ok()
}

/// What tells which columns hold the labels.
pub struct Clues<'a> {
    /// Empty without a header.
    pub names: &'a [String],
    pub rows: &'a [Row],
    pub width: usize,
    pub readings: usize,
}

impl Clues<'_> {
    /// The stations if there are any, then the grouping that was `asked` for. That one, or else
    /// the stations, may have its column `given`.
    pub fn labels(&self, asked: Option<By>, given: Option<usize>) -> Result<Vec<Labels>> {
        let last = asked.unwrap_or(By::Station);
        let columns = given.map(|at| at..at + 1).or_else(|| self.find(last));
        ensure!(
            columns.is_some() || asked.is_none(),
            "found no column that gives the {}; name one with --by-column",
            last.word()
        );
        let stations = self.find(By::Station).filter(|_| last != By::Station);
        let found = [(By::Station, stations), (last, columns)].into_iter();
        let labels = |by, columns: Range<usize>| {
            let month_part = self.month_part(columns.start).filter(|_| by == By::Month);
            Labels { month_part, ..Labels::new(by, columns) }
        };
        Ok(found.filter_map(|(by, columns)| Some(labels(by, columns?))).collect())
    }

    /// A day after the 12th tells 01/02/2024 from 02/01/2024 throughout the file.
    fn month_part(&self, at: usize) -> Option<usize> {
        let has_days = |part| {
            let mut numbers =
                self.rows.iter().filter_map(|row| date_part(row.cells.get(at)?, part));
            numbers.any(|number| (13..=31).contains(&number))
        };
        (has_days(0) != has_days(1)).then(|| usize::from(has_days(0)))
    }

    /// One column, unless spaces have split the stations' names.
    fn find(&self, by: By) -> Option<Range<usize>> {
        let one = |at: usize| at..at + 1;
        let headed = self.first(|at| {
            self.names.get(at).is_some_and(|name| by.is_headed(name))
                && self.holds(at, |cell| by.read(cell).is_some())
        });
        if headed.is_some() {
            return headed.map(one);
        }
        if by == By::Station {
            return self.unheaded_station();
        }
        let station = self.find(By::Station).unwrap_or_default();
        let holds =
            |at, test: &dyn Fn(&str) -> bool| !station.contains(&at) && self.holds(at, test);
        let dates = self.first(|at| holds(at, &|cell| date(cell).is_some()));
        let years = self.first(|at| holds(at, &|cell| year(cell).is_some()));

        let after_years = years.map(|at| at + 1).filter(|&at| at != self.readings);
        let months = after_years.filter(|&at| holds(at, &|cell| month(cell).is_some()));
        dates.or(if by == By::Year { years } else { months }).map(one)
    }

    fn unheaded_station(&self) -> Option<Range<usize>> {
        let heading = self.names.first().map_or("", String::as_str);
        if starts_with_one_of(heading, &["date", "datetime", "time", "timestamp", "day", "month"]) {
            return None;
        }
        let is_name = |cell: &str| {
            cell.contains(char::is_alphabetic) && date(cell).is_none() && month(cell).is_none()
        };
        let words = (0..self.readings).take_while(|&at| self.holds(at, is_name)).count();
        let is_usual = |words: usize| {
            self.width == words + USUAL_WIDTH - 1
                && self.readings > words
                && self.holds(words, |cell| year(cell).is_some())
        };
        match words {
            0 => is_usual(1).then_some(0..1),
            _ if self.names.is_empty() && is_usual(words) => Some(0..words),
            _ => Some(0..1),
        }
    }

    fn first(&self, test: impl Fn(usize) -> bool) -> Option<usize> {
        (0..self.width).find(|&at| at != self.readings && test(at))
    }

    fn holds(&self, at: usize, test: impl Fn(&str) -> bool) -> bool {
        mostly(self.rows, |row| row.cells.get(at).is_some_and(|cell| test(cell)))
    }
}

/// Numbers the groups in the order in which the file first has them.
pub struct Labels {
    pub by: By,
    pub columns: Range<usize>,
    /// The group of each reading.
    pub ids: Vec<u32>,
    known: HashMap<String, u32>,
    /// Which number of a date such as 01/02/2024 is its month.
    month_part: Option<usize>,
    /// The latest label as it was typed, and its group: most rows repeat it.
    typed: String,
    id: Option<u32>,
}

impl Labels {
    fn new(by: By, columns: Range<usize>) -> Self {
        Self {
            by,
            columns,
            ids: Vec::new(),
            known: HashMap::new(),
            month_part: None,
            typed: String::new(),
            id: None,
        }
    }

    /// A row without a reading still makes its group known.
    pub fn add(&mut self, row: &[&str], has_reading: bool) -> Result<()> {
        let cell = match &row[self.columns.clone()] {
            [cell] => Cow::Borrowed(*cell),
            words => Cow::Owned(words.join(" ")),
        };
        if self.id.is_none() || self.typed != cell {
            self.id = Some(self.look_up(&cell)?);
            self.typed.replace_range(.., &cell);
        }
        self.ids.extend(self.id.filter(|_| has_reading));
        Ok(())
    }

    fn look_up(&mut self, cell: &str) -> Result<u32> {
        if let Some(&id) = self.known.get(cell) {
            return Ok(id);
        }
        let by_part = || date_part(cell, self.month_part?).filter(|month| (1..=12).contains(month));
        let label = self.by.read(cell).or_else(|| Some(by_part()?.to_string())).with_context(|| {
            format!(
                "`{cell:.40}` in column {} gives no certain {}; write dates as 2024-02-01, or use \
                 --by-column to read another column",
                self.columns.end,
                self.by.word()
            )
        })?;
        let next = u32::try_from(self.known.len())?;
        Ok(*self.known.entry(label).or_insert(next))
    }

    pub fn has_lost_letters(&self) -> bool {
        self.known.keys().any(|label| label.contains(char::REPLACEMENT_CHARACTER))
    }

    pub fn group_count(&self) -> usize {
        self.known.len()
    }

    /// Each group's name and id: numbers first and by value, then names in any letter case.
    pub fn in_order(&self) -> Vec<(&str, usize)> {
        let groups = self.known.iter().map(|(label, &id)| (label.as_str(), id as usize));
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_cached_key(|&(label, _)| {
            (label.parse().unwrap_or(u64::MAX), label.to_lowercase(), label)
        });
        for (label, _) in groups.iter_mut().filter(|_| self.by == By::Month) {
            *label = month(label).map_or(label, |month| MONTHS[usize::from(month) - 1]);
        }
        groups
    }
}
