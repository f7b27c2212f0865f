pub fn run(_: &mut crate::harness::Bench, _: usize) -> anyhow::Result<()> {
    Ok(())
}
