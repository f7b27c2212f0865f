//! Reads one column of numbers from a table as people save it. Only titles and headers above the
//! data are skipped, with a note; anything else that cannot be read is an error.

mod header;
mod labels;
mod layout;
mod text;

use anyhow::{Result, anyhow, bail, ensure};
use clap::Args;

use labels::By;
pub use labels::Labels;
use layout::{Layout, TRY_SKIP};
pub use text::load;
use text::{Separator, for_each_row, line_at};

#[derive(Args)]
#[command(next_help_heading = "Reading the file")]
pub struct ReadFlags {
    /// The column's name in any letter case, or its number from 1 [default: the last]
    #[arg(short, long)]
    column: Option<String>,
    /// What the table and the plot's boxes group by [default: station, if the file has any]
    #[arg(long, ignore_case = true)]
    pub by: Option<By>,
    /// The column of the stations, or of --by's years, months or dates [default: found from
    /// the file]
    #[arg(long, value_name = "COLUMN")]
    by_column: Option<String>,
    /// A value that means "no reading", besides empty cells, NA, NaN and ---; may be repeated
    #[arg(short, long, value_name = "VALUE", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// What stands between columns [default: found from the file]
    #[arg(long, ignore_case = true)]
    separator: Option<Separator>,
    /// How many lines stand above the data, blank ones too [default: found from the file]
    #[arg(long, value_name = "N")]
    skip: Option<usize>,
}

enum Cell {
    Number(f32),
    Missing,
    Text,
}

/// A decimal point or comma, and the marks that follow estimated values.
fn number(cell: &str) -> Option<f32> {
    let lenient =
        || cell.trim_end_matches(['*', '#']).replace(',', ".").replace('−', "-").parse().ok();
    cell.parse().ok().or_else(lenient).filter(|value: &f32| value.is_finite())
}

impl ReadFlags {
    fn classify(&self, cell: &str) -> Cell {
        let value = number(cell);
        let means_missing = |mark: &str| mark.eq_ignore_ascii_case(cell);
        let listed =
            |mark: &String| means_missing(mark) || (value.is_some() && number(mark) == value);
        match value {
            _ if self.missing.iter().any(listed) => Cell::Missing,
            Some(value) => Cell::Number(value),
            None if ["", "NA", "N/A", "NaN", "---"].into_iter().any(means_missing) => Cell::Missing,
            None => Cell::Text,
        }
    }
}

pub struct Readings<'a> {
    pub values: Vec<f32>,
    pub missing: usize,
    /// The column's number, and its name if it has one.
    pub column: String,
    pub labels: Vec<Labels>,
    text: &'a str,
    /// Where in the text each value's row starts.
    starts: Vec<usize>,
}

impl<'a> Readings<'a> {
    pub fn parse(text: &'a str, flags: &ReadFlags) -> Result<Self> {
        text::check_lines(text)?;
        let (layout, mut labels) = Layout::find(text, flags)?;
        let (mut values, mut starts, mut missing) = (Vec::new(), Vec::new(), 0);
        let mut decimal_mark = None;
        let mut read_row = |start: usize, cells: &[&str]| {
            let cell = layout.cell(cells, flags)?;
            let kind = flags.classify(cell);
            match kind {
                Cell::Missing => missing += 1,
                Cell::Number(value) => {
                    let mark = cell.bytes().find(|byte| matches!(byte, b'.' | b','));
                    ensure!(
                        mark.is_none_or(|mark| *decimal_mark.get_or_insert(mark) == mark),
                        "`{cell}` has another decimal mark than the rows above; use one throughout"
                    );
                    values.push(value);
                    starts.push(start);
                }
                Cell::Text => bail!(
                    "`{cell:.40}` in column {} is not a number; use --column to read another \
                     column, or --missing if it means no reading; {TRY_SKIP}",
                    layout.column_name
                ),
            }
            let has_reading = matches!(kind, Cell::Number(_));
            labels.iter_mut().try_for_each(|labels| labels.add(cells, has_reading))
        };
        for_each_row(text, layout.data_start, layout.separator, |start, cells| {
            read_row(start, cells)
                .map_err(|error| anyhow!("line {}: {error}", line_at(text, start).0))
        })?;
        let column = layout.column_name;
        ensure!(
            !values.is_empty(),
            "column {column} has no readings; use --column to read another"
        );
        if labels.iter().any(Labels::has_lost_letters) {
            eprintln!(
                "note: some names are not UTF-8, and may be mixed up; save the file as UTF-8"
            );
        }
        Ok(Self { values, missing, column, labels, text, starts })
    }

    /// The line that a value came from: its number and its text.
    pub fn row_of(&self, index: usize) -> (usize, String) {
        line_at(self.text, self.starts[index])
    }
}
