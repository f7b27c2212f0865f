//! Lists the family and name of each kernel that is launched, for `scripts/oclgrind.sh`.

use std::fmt::Debug;
use std::fs::File;
use std::io::Write;
use std::sync::Once;

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

/// Appends to the file that `CLPRIMS_LAUNCH_LOG` names, if any, from now on.
pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        if let Some(path) = std::env::var_os("CLPRIMS_LAUNCH_LOG") {
            let file = File::options().append(true).create(true).open(path).unwrap();
            tracing::subscriber::set_global_default(LaunchLog(file)).unwrap();
        }
    });
}

struct LaunchLog(File);

impl Subscriber for LaunchLog {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.name() == "launch"
    }

    fn new_span(&self, span: &Attributes) -> Id {
        let (mut family, mut kernel) = (String::new(), String::new());
        span.record(&mut |field: &Field, value: &dyn Debug| match field.name() {
            "family" => family = format!("{value:?}"),
            "kernel" => kernel = format!("{value:?}").replace('"', ""),
            _ => {}
        });
        // In one write, as several processes share the file.
        (&self.0).write_all(format!("{family} {kernel}\n").as_bytes()).unwrap();
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
