//! Works out a table's shape from its first rows: the separator, the column and where data starts.

use anyhow::{Context, Result, bail, ensure};

use super::text::{Separator, for_each_row, line_at};
use super::{Cell, ReadFlags, number};

const SAMPLE_LINES: usize = 1000;

pub struct Layout {
    pub separator: Separator,
    pub data_start: usize,
    pub column_name: String,
    column: usize,
    /// Cells in a row, without any that a closing separator leaves.
    width: usize,
}

struct Row {
    start: usize,
    cells: Vec<String>,
}

/// Numbers, and also dates and times.
fn is_numeric(cell: &str) -> bool {
    cell.trim_start_matches(['-', '−', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
}

fn mostly<T>(items: &[T], test: impl Fn(&T) -> bool) -> bool {
    2 * items.iter().filter(|item| test(item)).count() > items.len()
}

fn split(sample: &str, separator: Separator) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for_each_row(sample, 0, separator, |start, cells| {
        rows.push(Row { start, cells: cells.iter().map(|cell| cell.to_string()).collect() });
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

fn find_separator(sample: &str) -> Result<Separator> {
    for separator in [Separator::Tab, Separator::Semicolon, Separator::Comma] {
        if mostly(&typical(&split(sample, separator)?), |row| row.cells.len() > 1) {
            return Ok(separator);
        }
    }
    Ok(Separator::Space)
}

impl Layout {
    pub fn find(text: &str, flags: &ReadFlags) -> Result<Self> {
        let lines = text.split_inclusive(['\n', '\r']).scan(0, |filled, line| {
            *filled += usize::from(!line.trim().is_empty());
            (*filled <= SAMPLE_LINES).then_some(line.len())
        });
        let sample = &text[..lines.sum()];
        let separator = flags.separator.map_or_else(|| find_separator(sample), Ok)?;
        let rows = split(sample, separator)?;
        let typical = typical(&rows);
        let like = |width| typical.iter().filter(|row| row.cells.len() == width).count();
        let widths = typical.iter().map(|row| row.cells.len());
        let cells =
            widths.max_by_key(|&width| (like(width), width)).context("there are no numbers")?;
        let full_rows = || rows.iter().filter(|row| row.cells.len() == cells);
        let last_filled =
            full_rows().filter_map(|row| row.cells.iter().rposition(|c| !c.is_empty()));
        let width = last_filled.max().unwrap_or(0) + 1;

        let column = match flags.column.as_deref().map(str::trim) {
            None => width - 1,
            Some(wanted) => find_column(wanted, &rows, width)?,
        };
        let numeric_at =
            |row: &Row, at: usize| row.cells.get(at).is_some_and(|cell| is_numeric(cell));
        let others =
            (0..width).filter(|&at| at != column && mostly(&typical, |row| numeric_at(row, at)));
        let others = Vec::from_iter(others);
        // Judged by the other columns where it can be, so that a bad first value is an error.
        let is_data = |row: &Row| match row.cells.get(column) {
            _ if !others.is_empty() => {
                2 * row.cells.len() > width && mostly(&others, |&at| numeric_at(row, at))
            }
            Some(cell) if row.cells.len() == cells && !cell.is_empty() => {
                is_numeric(cell) || !matches!(flags.classify(cell), Cell::Text)
            }
            _ => false,
        };
        let first = rows.iter().position(is_data).with_context(|| {
            format!("no row has a number in column {}; use --column or --separator", column + 1)
        })?;
        let (titles, data) = rows.split_at(first);
        let header = titles.iter().find(|row| is_header(row, width));
        if flags.separator.is_none() && separator == Separator::Comma && header.is_none() {
            check_commas(text, titles.last(), data, width)?;
        }
        if let Some(top) = titles.first() {
            let (from, line) = line_at(text, top.start);
            let to = line_at(text, titles[first - 1].start).0;
            let lines =
                if from == to { format!("line {from}") } else { format!("lines {from} to {to}") };
            eprintln!("note: skipped {lines} as title or header: {line:.60}");
        }
        let name = header.map_or(String::new(), |row| format!(" ({:.60?})", row.cells[column]));
        let column_name = format!("{}{name}", column + 1);
        Ok(Self { separator, data_start: data[0].start, column_name, column, width })
    }

    /// The column's cell, if the row has the table's shape. Words after the last column, such as
    /// "Provisional", are remarks; a value there means that the columns have shifted.
    pub fn cell<'a>(&self, cells: &[&'a str], flags: &ReadFlags) -> Result<&'a str> {
        let is_remark = |cell: &&str| {
            cell.is_empty() || (!is_numeric(cell) && matches!(flags.classify(cell), Cell::Text))
        };
        ensure!(
            cells.get(self.width..).is_some_and(|extra| extra.iter().all(is_remark)),
            "it has {} columns, but the other rows have {}; write NA for a missing value, quote \
             text that holds the separator, or use --separator",
            cells.len(),
            self.width
        );
        let swallows_rows = |cell: &&str| {
            let separators = || cell.bytes().filter(|&byte| byte == self.separator.byte()).count();
            cell.len() > self.width && cell.contains(['\n', '\r']) && separators() + 1 >= self.width
        };
        ensure!(!cells.iter().any(swallows_rows), "a quote is not closed on its line");
        Ok(cells[self.column])
    }
}

fn is_header(row: &Row, width: usize) -> bool {
    let Some((names, extra)) = row.cells.split_at_checked(width) else { return false };
    extra.iter().all(String::is_empty)
        && mostly(names, |name| !name.is_empty() && !is_numeric(name))
}

fn find_column(wanted: &str, rows: &[Row], width: usize) -> Result<usize> {
    if let Ok(number) = wanted.parse::<usize>() {
        ensure!((1..=width).contains(&number), "--column {number}: the columns are 1 to {width}");
        return Ok(number - 1);
    }
    let headers = || rows.iter().filter(|row| is_header(row, width)).map(|row| &row.cells[..width]);
    for names in headers() {
        let is_wanted = |&at: &usize| names[at].to_lowercase() == wanted.to_lowercase();
        match Vec::from_iter((0..width).filter(is_wanted))[..] {
            [] => {}
            [column] => return Ok(column),
            [a, b, ..] => {
                bail!("columns {} and {} are both `{wanted}`; give --column a number", a + 1, b + 1)
            }
        }
    }
    match headers().next() {
        Some(names) => {
            bail!("no column is named `{wanted}`; --column takes one of {names:?}, or a number")
        }
        None => {
            bail!("there is no header to find `{wanted}` in; give --column a number, 1 to {width}")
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
            "line {line}: a comma in `{row}` could separate columns or be a decimal mark; say which \
             with --separator comma or --separator space"
        );
    }
    Ok(())
}
