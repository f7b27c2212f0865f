//! Making queues take turns with each kernel, on a driver that needs it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::runtime::ledger::Ledger;
use crate::runtime::ledger::weak::WeakLedger;
use crate::types::error::Result;
use crate::types::lock::lock;

/// For each kernel's name, the queue that launched it last.
#[derive(Default)]
pub struct Turns(Mutex<HashMap<String, WeakLedger>>);

impl Turns {
    /// Runs `launch` on the queue of `ledger`, after the kernel's last launch on any other.
    pub fn take(
        &self,
        name: &str,
        ledger: &Arc<Ledger>,
        launch: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let mut launchers = lock(&self.0);
        let last = launchers.get(name);
        if !last.is_some_and(|last| last.is(ledger)) {
            // No data passes between them, so the ledger need not hear of it.
            if let Some(open) = last.and_then(WeakLedger::if_open) {
                ledger.commands.wait_for(&open.commands)?;
            }
            launchers.insert(name.into(), WeakLedger::of(ledger));
        }
        launch()
    }
}
