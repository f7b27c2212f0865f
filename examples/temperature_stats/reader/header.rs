//! Tells titles and headers from the first row of data.

use anyhow::{Context, Result, bail};

use super::text::line_at;
use super::{Cell, ReadFlags};

pub struct Row {
    pub start: usize,
    pub cells: Vec<String>,
}

impl Row {
    pub fn is_numeric(&self, at: usize) -> bool {
        self.cells.get(at).is_some_and(|cell| is_numeric(cell))
    }
}

/// Numbers, and also dates and times.
pub fn is_numeric(cell: &str) -> bool {
    cell.trim_start_matches(['-', '−', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
}

pub fn mostly<T>(items: &[T], test: impl Fn(&T) -> bool) -> bool {
    2 * items.iter().filter(|item| test(item)).count() > items.len()
}

pub fn is_header(row: &Row, width: usize) -> bool {
    let Some((names, extra)) = row.cells.split_at_checked(width) else { return false };
    extra.iter().all(String::is_empty)
        && mostly(names, |name| !name.is_empty() && !is_numeric(name))
}

/// What the typical rows look like.
pub struct Table<'a> {
    pub flags: &'a ReadFlags,
    /// Cells in a row, with and without any that a closing separator leaves.
    pub cells: usize,
    pub width: usize,
    pub column: usize,
    /// The other columns that hold numbers.
    pub others: Vec<usize>,
}

impl Table<'_> {
    /// The header, if there is one, and the index of the first row of data.
    pub fn find_data<'r>(&self, text: &str, rows: &'r [Row]) -> Result<(Option<&'r Row>, usize)> {
        let sure = rows.iter().position(|row| self.is_data(row)).with_context(|| {
            format!(
                "no row has a number in column {}; use --column or --separator",
                self.column + 1
            )
        })?;
        let has_names = |row: &Row| is_header(row, self.width) && !self.has_reading(row);
        let header = rows[..sure].iter().position(has_names);
        // Rows with gaps may come before the first that is surely data.
        let has_gaps = |row: &Row| match header {
            Some(_) => {
                row.is_numeric(self.column)
                    || !(self.has_text(row, &[self.column]) || self.has_text(row, &self.others))
                        && row.cells.len() >= self.width
            }
            None => self.has_reading(row),
        };
        let below = header.map_or(0, |at| at + 1);
        let first = (below..sure).find(|&at| has_gaps(&rows[at])).unwrap_or(sure);

        let row = &rows[first];
        let is_odd = first < sure || self.has_text(row, &self.others) || counts_up(row);
        let is_year = |row: &Row| {
            let cell = row.cells.get(self.column);
            cell.is_some_and(|cell| matches!(cell.parse(), Ok(1700..=2200)))
        };
        let names_a_year = is_year(row) && mostly(&rows[first + 1..], |row| !is_year(row));
        if self.flags.skip.is_none() && (names_a_year || (is_odd && header.is_none())) {
            let (line, row) = line_at(text, row.start);
            bail!(
                "line {line}: `{row}` could be a header or data; use --skip {line} if it is a \
                 header, or --skip {} if it is data",
                line - 1
            );
        }
        Ok((header.map(|at| &rows[at]), first))
    }

    /// Judged by the other columns where it can be, so that a bad first value is an error.
    fn is_data(&self, row: &Row) -> bool {
        if self.others.is_empty() {
            return self.has_reading(row);
        }
        2 * row.cells.len() > self.width && mostly(&self.others, |&at| row.is_numeric(at))
    }

    /// Whether a full row has a number in the column, or a mark for a missing one.
    fn has_reading(&self, row: &Row) -> bool {
        (self.width..=self.cells).contains(&row.cells.len())
            && !row.cells[self.column].is_empty()
            && !self.has_text(row, &[self.column])
    }

    fn has_text(&self, row: &Row, columns: &[usize]) -> bool {
        let mut cells = columns.iter().filter_map(|&at| row.cells.get(at));
        cells.any(|cell| !is_numeric(cell) && matches!(self.flags.classify(cell), Cell::Text))
    }
}

/// As in a header of months or hours: `station 1 2 3`.
fn counts_up(row: &Row) -> bool {
    let numbers = row.cells.iter().filter(|cell| is_numeric(cell));
    let numbers = Vec::from_iter(numbers.map(|cell| cell.parse::<u16>().ok().map(u32::from)));
    numbers.len() > 2 && numbers.is_sorted_by(|a, b| a.is_some_and(|a| Some(a + 1) == *b))
}
