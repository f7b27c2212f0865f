//! Works out from a table's first and last rows where its data starts and ends.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

use super::clues::{Clues, is_heading};
use super::header::{self, find_column};
use super::labels::Labels;
use super::number::{Decimal, is_numeric, number};
use super::shape::{Shape, find_separator};
use super::summaries::Summaries;
use super::text::{Row, Separator, after_lines, last_lines, line_at, mostly, sample};
use super::{ReadFlags, TRY_SKIP};

/// In lines. More could be readings of a station named Max.
const LONGEST_FOOTER: usize = 40;

pub struct Layout<'a> {
    flags: &'a ReadFlags,
    pub shape: Shape<'a>,
    pub data: Range<usize>,
    pub column_name: String,
    column: usize,
    summaries: Summaries<'a>,
    has_quotes: bool,
}

impl<'a> Layout<'a> {
    /// Also gives the groupings, still without rows.
    pub fn find(text: &str, flags: &'a ReadFlags) -> Result<(Self, Vec<Labels>)> {
        let part = part_to_read(text, flags)?;
        let separator = flags.separator.map_or_else(|| find_separator(text, &part), Ok)?;
        let skipped = sample(text, 0..part.start, separator)?;
        let rows = sample(text, part.clone(), separator)?;
        let mut shape = Shape::of(&rows, separator, flags)?;
        let sure = rows.iter().position(|row| shape.is_surely_data(row));
        let sure = sure.context("no row is mostly numbers; use --separator or --skip")?;

        let mut headers = header::find(text, (&skipped, &rows[..sure], rows[sure].start), &shape)?;
        if let Some(nearest) = headers.iter().max_by_key(|header| header.start) {
            shape.narrow_to(nearest.cells.len());
        }
        let width = shape.width;
        headers.retain(|header| header.cells.len() == width);
        let chosen = |flag, wanted: &Option<String>, headers| {
            wanted
                .as_ref()
                .map(|name| find_column(text, (flag, name.trim()), headers, width))
                .transpose()
        };
        let (column, named) =
            chosen("--column", &flags.column, &headers)?.unwrap_or((width - 1, None));
        let by_column = chosen("--by-column", &flags.by_column, &headers)?.map(|(at, _)| at);
        // A line with a reading may be data, unless --skip has passed it.
        let is_header = |row: &&Row| {
            row.start < part.start
                || !(is_reading(&row.cells[column]) || shape.misfits_only_at(row, column))
        };
        let header = named.or(headers.iter().find(is_header));
        let top_header = headers.iter().filter(is_header).chain(named).map(|row| row.start).min();

        let mut rows = Vec::from_iter(rows.iter().map(|row| shape.aligned(row)));
        let first = first_row(text, &rows, sure, top_header, (&shape, column), flags)?;
        let mut data = rows.split_off(first);
        let has_names = header.is_some_and(|header| shape.are_names(&header.cells));
        if flags.separator.is_none() && separator == Separator::Comma && !has_names {
            check_commas(text, rows.last().or(skipped.last()), &data, &shape)?;
        }

        let names = header.map_or(&[][..], |header| &header.cells);
        let clues = Clues { flags, names, rows: &[], width, readings: column, words: shape.words };
        let summaries = Summaries::of(flags, &Clues { rows: &data, ..clues });
        let name = names.get(column).filter(|name| !name.is_empty());
        let name = name.map_or(String::new(), |name| format!(" ({name:.60?})"));
        let column_name = format!("{}{name}", column + 1);
        let (range, has_quotes) = (data[0].start..part.end, text.contains('"'));
        let mut layout =
            Self { flags, shape, data: range, column_name, column, summaries, has_quotes };
        if flags.footer.is_none() {
            layout.data.end = layout.find_footer(text)?.unwrap_or(part.end);
        }
        data.retain(|row| row.start < layout.data.end);
        note_lines(text, 0..layout.data.start, "skipped", "as title or header");
        let hint = "under the table (--footer N says how many to leave out)";
        note_lines(text, layout.data.end..text.len(), "left out", hint);
        Ok((layout, Clues { rows: &data, ..clues }.labels(by_column)?))
    }

    /// Where the summaries and lines of text start that follow the last row of values.
    fn find_footer(&mut self, text: &str) -> Result<Option<usize>> {
        let start = last_lines(text, LONGEST_FOOTER + 1).max(self.data.start);
        let rows = sample(text, start..text.len(), self.shape.separator)?;
        let mut footer = None;
        for row in rows.iter().rev().map(|row| self.shape.aligned(row)) {
            let (values, misfits) = self.shape.values_and_misfits(&row);
            let has_reading =
                row.cells.len() == self.shape.width && is_reading(&row.cells[self.column]);
            if self.summaries.label(&row.cells).is_some() || (misfits > values && !has_reading) {
                footer = Some(row.start);
            } else if values > 0 || has_reading {
                return Ok(footer);
            }
        }
        Ok(None)
    }

    /// The column's cell, if the row has the table's shape. Words after the last column, such as
    /// "Provisional", are remarks; a value there means that the columns have shifted.
    #[inline]
    pub fn cell<'c>(&mut self, cells: &[&'c str]) -> Result<&'c str> {
        if let Some(label) = self.summaries.label(cells) {
            bail!(
                "`{label:.40}` seems to mark a summary of other rows; delete the row, give \
                 --footer the lines under the data, or give --footer 0 if it is a reading"
            );
        }
        let width = self.shape.width;
        let is_remark = |cell: &&str| cell.is_empty() || self.flags.is_word(cell);
        ensure!(
            cells.get(width..).is_some_and(|extra| extra.iter().all(is_remark)),
            "it has {} columns, but the other rows have {width}; write NA for a missing value or \
             name its mark with --missing, quote text that holds the separator, or use \
             --separator; if the data has ended, use --footer; {TRY_SKIP}",
            cells.len()
        );
        let swallows_rows = |cell: &&str| {
            let separator = self.shape.separator.byte();
            let separators = || cell.bytes().filter(|&byte| byte == separator).count();
            cell.len() > width && cell.contains(['\n', '\r']) && separators() + 1 >= width
        };
        ensure!(
            !(self.has_quotes && cells.iter().any(swallows_rows)),
            "a quote is not closed on its line"
        );
        Ok(cells[self.column])
    }
}

/// What --skip and --footer leave.
fn part_to_read(text: &str, flags: &ReadFlags) -> Result<Range<usize>> {
    let start = after_lines(text, flags.skip.unwrap_or(0));
    ensure!(start == 0 || start < text.len(), "--skip leaves no lines to read");
    let Some(footer @ 1..) = flags.footer else { return Ok(start..text.len()) };
    let end = last_lines(text, footer);
    ensure!(start < end, "--footer leaves no lines to read");
    Ok(start..end)
}

fn is_reading(cell: &str) -> bool {
    number(cell, Decimal::Point).or(number(cell, Decimal::Comma)).is_some()
}

/// Rows with gaps may come between the `header` and the first row that is `sure` to be data.
fn first_row(
    text: &str,
    rows: &[Row],
    sure: usize,
    header: Option<usize>,
    (shape, column): (&Shape, usize),
    flags: &ReadFlags,
) -> Result<usize> {
    let has_reading = |row: &Row| row.cells.get(column).is_some_and(|cell| is_reading(cell));
    let has_gaps = |row: &Row| {
        let (values, misfits) = shape.values_and_misfits(row);
        let is_full = row.cells.len() >= shape.width;
        let has_value = has_reading(row) || shape.misfits_only_at(row, column);
        match header {
            Some(header) => row.start > header && (has_value || (is_full && misfits == 0)),
            None => is_full && (has_value || (values > 0 && misfits == 0)),
        }
    };
    let first = rows[..sure].iter().position(has_gaps).unwrap_or(sure);

    let row = &rows[first];
    let has_misfits = shape.values_and_misfits(row).1 > 0;
    let is_headed = |row: &Row| match &row.cells[..] {
        [label, next, ..] => is_heading(label) && is_numeric(next),
        _ => false,
    };
    let alone_is_headed = is_headed(row) && mostly(&rows[first + 1..], |row| !is_headed(row));
    let is_odd =
        has_reading(row) && (first < sure || has_misfits || counts_up(row) || alone_is_headed);
    let is_year =
        |row: &Row| row.cells.get(column).is_some_and(|c| matches!(c.parse(), Ok(1700..=2200)));
    let names_a_year = is_year(row) && mostly(&rows[first + 1..], |row| !is_year(row));
    if flags.skip.is_none() && (names_a_year || (is_odd && header.is_none())) {
        let (line, row) = line_at(text, row.start);
        bail!(
            "line {line}: `{row}` could be a header or data; use --skip {line} if it is a header, \
             or --skip {} if it is data",
            line - 1
        );
    }
    Ok(first)
}

/// As in a header of months or hours: `station 1 2 3`.
fn counts_up(row: &Row) -> bool {
    let numbers = row.cells.iter().filter(|cell| is_numeric(cell));
    let numbers = Vec::from_iter(numbers.map(|cell| cell.parse::<u16>().ok().map(u32::from)));
    numbers.len() > 2 && numbers.is_sorted_by(|a, b| a.is_some_and(|a| Some(a + 1) == *b))
}

/// With no header that fits, `6,5` may be one number or two.
fn check_commas(text: &str, above: Option<&Row>, data: &[Row], shape: &Shape) -> Result<()> {
    let width = shape.width;
    let could_be_one = |row: &Row| {
        row.cells.join(",").split_whitespace().filter(|word| word.contains(',')).all(is_reading)
    };
    let ends_in_digits = |row: &Row| row.cells.last().is_some_and(|c| c.parse::<u32>().is_ok());
    let is_one_short = |row: &Row| row.cells.len() + 1 == width && shape.are_names(&row.cells);
    let header_is_one_short = width > 2 && above.is_some_and(is_one_short);
    if data.iter().all(could_be_one) || (header_is_one_short && data.iter().all(ends_in_digits)) {
        let (line, row) = line_at(text, data[0].start);
        bail!(
            "line {line}: a comma in `{row}` could separate columns or be part of a number; say \
             which with --separator comma or --separator space"
        );
    }
    Ok(())
}

fn note_lines(text: &str, part: Range<usize>, verb: &str, reason: &str) {
    let lines = &text[part.clone()];
    let is_shown = |c: char| !c.is_whitespace();
    let Some((first, last)) = lines.find(is_shown).zip(lines.rfind(is_shown)) else { return };
    let ((from, line), (to, _)) =
        (line_at(text, part.start + first), line_at(text, part.start + last));
    let lines = if from == to { format!("line {from}") } else { format!("lines {from} to {to}") };
    eprintln!("note: {verb} {lines} {reason}: {line:.60}");
}
