//! From a file to rows of cells.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressStyle};

const LONGEST_LINE: usize = 1 << 20;
/// Smaller files are read before anyone could see a progress bar.
const LONG_READ: u64 = 16 << 20;
const LINE_ENDS: [char; 2] = ['\n', '\r'];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Separator {
    Tab,
    Semicolon,
    Comma,
    /// Any run of spaces and tabs
    Space,
}

impl Separator {
    pub fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Comma => b',',
            Self::Space => b' ',
        }
    }
}

/// Drawn on standard error, if that is a terminal and the work is long.
fn progress(label: &'static str, bytes: u64) -> Result<ProgressBar> {
    let bar = if bytes < LONG_READ { ProgressBar::hidden() } else { ProgressBar::new(bytes) };
    let style = ProgressStyle::with_template("{msg} {bar:40} {bytes} of {total_bytes}")?;
    Ok(bar.with_style(style).with_message(label).with_finish(indicatif::ProgressFinish::AndClear))
}

pub fn load(path: &Path) -> Result<String> {
    let read = || -> Result<Vec<u8>> {
        let (source, size): (Box<dyn Read>, u64) = match path.to_str() {
            Some("-") => (Box::new(io::stdin()), 0),
            _ => (Box::new(File::open(path)?), path.metadata()?.len()),
        };
        let (mut source, mut bytes) = (progress("Reading", size)?.wrap_read(source), Vec::new());
        loop {
            let before = bytes.len();
            source.by_ref().take(4 * LONGEST_LINE as u64).read_to_end(&mut bytes)?;
            // A piece without a line end is the last, or is refused later however long it goes on.
            if !bytes[before..].iter().any(|byte| matches!(byte, b'\n' | b'\r')) {
                return Ok(bytes);
            }
        }
    };
    let bytes = read().with_context(|| format!("cannot read {}", path.display()))?;
    let decode = |bytes: &[u8]| encoding_rs::UTF_8.decode(bytes).0.into_owned();
    Ok(match String::from_utf8(bytes) {
        // Plain UTF-8 needs no second copy.
        Ok(text) if !text.starts_with('\u{feff}') => text,
        Ok(text) => decode(text.as_bytes()),
        Err(error) => decode(error.as_bytes()),
    })
}

pub fn check_lines(text: &str) -> Result<()> {
    let mut start = 0;
    while let Some(window) = text.as_bytes().get(start..=start + LONGEST_LINE) {
        match window.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')) {
            Some(end) => start += end + 1,
            None => {
                bail!("line {} is longer than 1 MiB; is this a text table?", line_at(text, start).0)
            }
        }
    }
    Ok(())
}

/// Where the text goes on after `count` lines.
pub fn after_lines(text: &str, count: usize) -> usize {
    let end = if text.contains('\n') { '\n' } else { '\r' };
    text.split_inclusive(end).take(count).map(str::len).sum()
}

/// The number of the first line with text from `start` on, and that text, fit for a terminal.
pub fn line_at(text: &str, start: usize) -> (usize, String) {
    let rest = text[start..].trim_start_matches(LINE_ENDS);
    let before = &text.as_bytes()[..text.len() - rest.len()];
    let count = |end| before.iter().filter(|&&byte| byte == end).count();
    let ends = Some(count(b'\n')).filter(|&ends| ends > 0).unwrap_or_else(|| count(b'\r'));
    let line = rest.split(LINE_ENDS).next().unwrap_or_default().trim().chars().take(100);
    (ends + 1, line.map(|c| if c.is_control() { ' ' } else { c }).collect())
}

/// `str::trim`, without decoding the many cells that need none.
#[inline]
fn trim(cell: &str) -> &str {
    let ends = [cell.as_bytes().first(), cell.as_bytes().last()];
    if ends.iter().all(|end| end.is_none_or(u8::is_ascii_graphic)) { cell } else { cell.trim() }
}

/// Visits each row from `start` on that is not blank, with its own start and its trimmed cells.
pub fn for_each_row(
    text: &str,
    start: usize,
    separator: Separator,
    mut visit: impl FnMut(usize, &[&str]) -> Result<()>,
) -> Result<()> {
    let (text, bar) = (&text[start..], progress("Parsing", (text.len() - start) as u64)?);
    let mut rows = 0u32;
    let mut visit = |offset: usize, cells: &[&str]| {
        rows = rows.wrapping_add(1);
        if rows.is_multiple_of(1 << 16) {
            bar.set_position(offset as u64);
        }
        if cells.iter().all(|cell| cell.is_empty()) { Ok(()) } else { visit(start + offset, cells) }
    };
    let is_cell = |cell: &&str| separator != Separator::Space || !cell.is_empty();
    // Without quotes, cells can be borrowed from the text, which is much faster.
    if !text.contains('"') {
        let (mut cells, mut row_start, mut cell_start) = (Vec::new(), 0, 0);
        let mut ends_cell = [false; 256];
        for byte in [b'\n', b'\r', separator.byte()] {
            ends_cell[usize::from(byte)] = true;
        }
        ends_cell[usize::from(b'\t')] |= separator == Separator::Space;
        while cell_start <= text.len() {
            let rest = &text.as_bytes()[cell_start..];
            let len =
                rest.iter().position(|&byte| ends_cell[usize::from(byte)]).unwrap_or(rest.len());
            let cell = trim(&text[cell_start..cell_start + len]);
            if is_cell(&cell) {
                cells.push(cell);
            }
            cell_start += len + 1;
            if matches!(rest.get(len), None | Some(b'\n' | b'\r')) {
                visit(row_start, &cells)?;
                cells.clear();
                row_start = cell_start;
            }
        }
        return Ok(());
    }
    let mut reader = (csv::ReaderBuilder::new().has_headers(false).flexible(true))
        .delimiter(separator.byte())
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    while reader.read_record(&mut record)? {
        let mut cells = Vec::with_capacity(record.len());
        cells.extend(record.iter().map(trim).filter(is_cell));
        visit(record.position().map_or(0, |position| position.byte() as usize), &cells)?;
    }
    Ok(())
}
