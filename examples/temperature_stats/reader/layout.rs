//! Works out a table's shape from its first rows: the separator, the column and where data starts.

use anyhow::{Context, Result, bail, ensure};

use super::header::{Row, Table, is_header, is_numeric, mostly};
use super::labels::{Clues, Labels};
use super::text::{Separator, after_lines, for_each_row, line_at};
use super::{Cell, ReadFlags, number};

const SAMPLE_LINES: usize = 1000;
pub const TRY_SKIP: &str = "if the data starts further down, give --skip the lines above it";

pub struct Layout {
    pub separator: Separator,
    pub data_start: usize,
    pub column_name: String,
    column: usize,
    /// Cells in a row, without any that a closing separator leaves.
    width: usize,
    /// Where a word such as "Total" would mark a row that is no reading.
    label_columns: Vec<usize>,
    has_quotes: bool,
}

/// "Total", "Grand total:", "2020 Average" and the like.
#[inline]
fn is_summary(cell: &str) -> bool {
    let Some(end) = cell.bytes().rposition(|byte| byte.is_ascii_alphabetic()) else { return false };
    let words = &cell.as_bytes()[..=end];
    ["total", "totals", "subtotal", "sum", "mean", "average", "avg"].iter().any(|label| {
        words.len().checked_sub(label.len()).is_some_and(|at| {
            words[at..].eq_ignore_ascii_case(label.as_bytes()) && (at == 0 || words[at - 1] == b' ')
        })
    })
}

/// The first rows from `start` on. A `#` before a line of names is dropped.
fn sample(text: &str, start: usize, separator: Separator) -> Result<Vec<Row>> {
    let lines = text[start..].split_inclusive(['\n', '\r']).scan(0, |filled, line| {
        *filled += usize::from(!line.trim().is_empty());
        (*filled <= SAMPLE_LINES).then_some(line.len())
    });
    let mut rows = Vec::new();
    for_each_row(&text[..start + lines.sum::<usize>()], start, separator, |start, cells| {
        let mut cells = cells.to_vec();
        if cells[0].starts_with('#') && cells.iter().all(|cell| number(cell).is_none()) {
            match cells[0].trim_start_matches(['#', ' ']) {
                "" if separator == Separator::Space => _ = cells.remove(0),
                "" => {}
                name => cells[0] = name,
            }
        }
        rows.push(Row { start, cells: cells.into_iter().map(String::from).collect() });
        Ok(())
    })?;
    Ok(rows)
}

/// The rows that say most about the data: the later half of those with a digit.
fn typical(rows: &[Row]) -> Vec<&Row> {
    let has_digit = |cell: &String| cell.contains(|c: char| c.is_ascii_digit());
    let mut rows = Vec::from_iter(rows.iter().filter(|row| row.cells.iter().any(has_digit)));
    rows.split_off(if rows.len() > 5 { rows.len() / 2 } else { 0 })
}

fn find_separator(text: &str, start: usize) -> Result<Separator> {
    for separator in [Separator::Tab, Separator::Semicolon, Separator::Comma] {
        if mostly(&typical(&sample(text, start, separator)?), |row| row.cells.len() > 1) {
            return Ok(separator);
        }
    }
    Ok(Separator::Space)
}

impl Layout {
    /// Also gives the groupings, still without rows.
    pub fn find(text: &str, flags: &ReadFlags) -> Result<(Self, Vec<Labels>)> {
        let start = after_lines(text, flags.skip.unwrap_or(0));
        ensure!(start == 0 || start < text.len(), "--skip leaves no lines to read");
        let separator = flags.separator.map_or_else(|| find_separator(text, start), Ok)?;
        let (skipped, rows) =
            (sample(&text[..start], 0, separator)?, sample(text, start, separator)?);
        let typical = typical(&rows);
        let like = |width| typical.iter().filter(|row| row.cells.len() == width).count();
        let widths = typical.iter().map(|row| row.cells.len());
        let cells =
            widths.max_by_key(|&width| (like(width), width)).context("there are no numbers")?;
        let full_rows = || rows.iter().filter(|row| row.cells.len() == cells);
        let last_filled =
            full_rows().filter_map(|row| row.cells.iter().rposition(|c| !c.is_empty()));
        let width = last_filled.max().unwrap_or(0) + 1;

        // The last line that --skip leaves out may name the columns with numbers.
        let mut given = Vec::from_iter(skipped.iter().filter(|row| is_header(row, width)));
        given.extend(skipped.last().filter(|row| row.cells.len() == cells));
        let headers = rows.iter().filter(|row| is_header(row, width)).chain(given.iter().copied());
        let headers = Vec::from_iter(headers);
        let chosen = |flag, wanted: &Option<String>| {
            wanted.as_ref().map(|name| find_column(flag, name.trim(), &headers, width)).transpose()
        };
        let column = chosen("--column", &flags.column)?.unwrap_or(width - 1);
        let others =
            (0..width).filter(|&at| at != column && mostly(&typical, |row| row.is_numeric(at)));
        let table = Table { flags, cells, width, column, others: others.collect() };
        let (header, first) = table.find_data(text, &rows)?;
        let (titles, data) = rows.split_at(first);
        let header = header.or(given.last().copied());
        let has_names = header.is_some_and(|row| is_header(row, width));
        if flags.separator.is_none() && separator == Separator::Comma && !has_names {
            check_commas(text, titles.last().or(skipped.last()), data, width)?;
        }
        if let (Some(top), Some(bottom)) =
            (skipped.first().or(titles.first()), titles.last().or(skipped.last()))
        {
            let (from, line) = line_at(text, top.start);
            let to = line_at(text, bottom.start).0.max(flags.skip.unwrap_or(0));
            let lines =
                if from == to { format!("line {from}") } else { format!("lines {from} to {to}") };
            eprintln!("note: skipped {lines} as title or header: {line:.60}");
        }
        let name = header.map_or(String::new(), |row| format!(" ({:.60?})", row.cells[column]));
        let column_name = format!("{}{name}", column + 1);
        // A table may also be of means throughout.
        let is_label = |&at: &usize| {
            !mostly(&typical, |row| row.cells.get(at).is_some_and(|cell| is_summary(cell)))
        };
        let label_columns = (0..column).filter(is_label).collect();
        let names = header.map_or(&[][..], |row| &row.cells);
        let clues = Clues { names, rows: data, width, readings: column };
        let labels = clues.labels(flags.by, chosen("--by-column", &flags.by_column)?)?;
        let layout = Self {
            separator,
            data_start: data[0].start,
            column_name,
            column,
            width,
            label_columns,
            has_quotes: text.contains('"'),
        };
        Ok((layout, labels))
    }

    /// The column's cell, if the row has the table's shape. Words after the last column, such as
    /// "Provisional", are remarks; a value there means that the columns have shifted.
    pub fn cell<'a>(&self, cells: &[&'a str], flags: &ReadFlags) -> Result<&'a str> {
        let is_number =
            |cell: &str| matches!(cell.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'9', .., b'0'..=b'9']);
        let mut labels = self.label_columns.iter().filter_map(|&at| cells.get(at));
        if let Some(label) = labels.find(|label| !is_number(label) && is_summary(label)) {
            bail!(
                "`{label:.40}` marks a summary of other rows; delete the row, or change the label \
                 if it is a reading"
            );
        }
        let is_remark = |cell: &&str| {
            cell.is_empty() || (!is_numeric(cell) && matches!(flags.classify(cell), Cell::Text))
        };
        ensure!(
            cells.get(self.width..).is_some_and(|extra| extra.iter().all(is_remark)),
            "it has {} columns, but the other rows have {}; write NA for a missing value, quote \
             text that holds the separator, or use --separator; {TRY_SKIP}",
            cells.len(),
            self.width
        );
        let swallows_rows = |cell: &&str| {
            let separators = || cell.bytes().filter(|&byte| byte == self.separator.byte()).count();
            cell.len() > self.width && cell.contains(['\n', '\r']) && separators() + 1 >= self.width
        };
        ensure!(
            !(self.has_quotes && cells.iter().any(swallows_rows)),
            "a quote is not closed on its line"
        );
        Ok(cells[self.column])
    }
}

fn find_column(flag: &str, wanted: &str, headers: &[&Row], width: usize) -> Result<usize> {
    let number = wanted.parse::<usize>().ok();
    if let Some(number) = number.filter(|number| (1..=width).contains(number)) {
        return Ok(number - 1);
    }
    let headers = || headers.iter().map(|row| &row.cells[..width]);
    for names in headers() {
        let is_wanted = |&at: &usize| names[at].to_lowercase() == wanted.to_lowercase();
        match Vec::from_iter((0..width).filter(is_wanted))[..] {
            [] => {}
            [column] => return Ok(column),
            [a, b, ..] => {
                bail!("columns {} and {} are both `{wanted}`; give {flag} a number", a + 1, b + 1)
            }
        }
    }
    match headers().next() {
        _ if number.is_some() => {
            bail!("{flag} {wanted}: the columns are 1 to {width}; {TRY_SKIP}")
        }
        Some(names) => {
            bail!("no column is named `{wanted}`; {flag} takes one of {names:?}, or a number")
        }
        None => {
            bail!(
                "there is no header to find `{wanted}` in; give {flag} a number, 1 to {width}; \
                 {TRY_SKIP}"
            )
        }
    }
}

/// With no header that fits, `6,5` may be one number or two.
fn check_commas(text: &str, above: Option<&Row>, data: &[Row], width: usize) -> Result<()> {
    let could_be_decimals = |row: &Row| {
        let line = row.cells.join(",");
        line.split_whitespace().filter(|word| word.contains(',')).all(|word| number(word).is_some())
    };
    let ends_in_digits =
        |row: &Row| row.cells.last().is_some_and(|cell| cell.parse::<u32>().is_ok());
    let header_is_one_short = width > 2 && above.is_some_and(|row| is_header(row, width - 1));
    if data.iter().all(could_be_decimals)
        || (header_is_one_short && data.iter().all(ends_in_digits))
    {
        let (line, row) = line_at(text, data[0].start);
        bail!(
            "line {line}: a comma in `{row}` could separate columns or be a decimal mark; say \
             which with --separator comma or --separator space"
        );
    }
    Ok(())
}
