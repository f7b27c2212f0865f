use anyhow::Result;

use crate::harness::Bench;

pub fn run(_bench: &mut Bench, _len: usize) -> Result<()> {
    Ok(())
}
