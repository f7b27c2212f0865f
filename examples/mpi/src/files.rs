//! Files of little-endian `f32`, of which each rank reads or writes its own stretch.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

const VALUE_BYTES: usize = size_of::<f32>();

pub fn count_values(path: &Path) -> Result<usize> {
    let name = path.display();
    let about = fs::metadata(path).with_context(|| format!("cannot read {name}"))?;
    // Opening a pipe could wait for ever, and ranks cannot share one.
    ensure!(about.is_file(), "{name} is not a regular file");
    let bytes = usize::try_from(about.len())?;
    ensure!(bytes > 0, "{name} is empty");
    ensure!(
        bytes.is_multiple_of(VALUE_BYTES),
        "{name} has {bytes} bytes, but a file of f32 has a multiple of {VALUE_BYTES}"
    );
    Ok(bytes / VALUE_BYTES)
}

pub fn read(path: &Path, range: Range<usize>) -> Result<Vec<f32>> {
    let mut values = bytemuck::try_zeroed_vec::<f32>(range.len())
        .map_err(|()| anyhow!("no memory for {} values; use more machines", range.len()))?;
    let (bytes, at) = (bytemuck::cast_slice_mut(&mut values), (range.start * VALUE_BYTES) as u64);
    File::open(path)
        .and_then(|file| file.read_exact_at(bytes, at))
        .with_context(|| format!("cannot read {}", path.display()))?;
    values.iter_mut().for_each(|value| *value = f32::from_le_bytes(value.to_ne_bytes()));
    Ok(values)
}

/// Makes an empty file at `path`, unless that would destroy `input`.
pub fn create(path: &Path, input: &Path) -> Result<()> {
    let name = path.display();
    if let (Ok(old), Ok(input)) = (fs::metadata(path), fs::metadata(input)) {
        ensure!(old.is_file(), "{name} is not a regular file");
        ensure!((old.dev(), old.ino()) != (input.dev(), input.ino()), "{name} is also the input");
    }
    File::create(path).map(drop).with_context(|| format!("cannot write {name}"))
}

pub fn write(path: &Path, start: usize, mut values: Vec<f32>) -> Result<()> {
    values.iter_mut().for_each(|value| *value = f32::from_ne_bytes(value.to_le_bytes()));
    let write = |file: File| {
        file.write_all_at(bytemuck::cast_slice(&values), (start * VALUE_BYTES) as u64)?;
        // A network file system may report a failure only now.
        file.sync_data()
    };
    (File::options().write(true).open(path).and_then(write))
        .with_context(|| format!("cannot write {}", path.display()))
}
