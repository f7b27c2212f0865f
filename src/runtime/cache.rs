//! The disk cache of built programs. It only saves time, so every failure here is ignored.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fs, process};

/// The file for one program.
pub struct Entry(PathBuf);

impl Entry {
    /// `None` if the cache is off or has no home.
    pub fn for_key(key: u128) -> Option<Self> {
        let var = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let folder = match var("CLPRIMS_CACHE") {
            Some(folder) if folder.as_os_str().eq_ignore_ascii_case("off") => return None,
            Some(folder) => folder,
            None => (var("XDG_CACHE_HOME").or_else(|| var("LOCALAPPDATA")))
                .or_else(|| Some(var("HOME")?.join(".cache")))?
                .join("clprims"),
        };
        Some(Self(folder.join(format!("{key:032x}.bin"))))
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        fs::read(&self.0).ok()
    }

    /// Writes under another name and renames, so that no process sees half an entry.
    pub fn write(&self, contents: &[u8]) {
        static WRITES: AtomicU64 = AtomicU64::new(0);
        let unique = format!("{}-{}.tmp", process::id(), WRITES.fetch_add(1, Ordering::Relaxed));
        let draft = self.0.with_extension(unique);
        let written = (self.0.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| fs::write(&draft, contents))
            .and_then(|()| fs::rename(&draft, &self.0));
        if written.is_err() {
            let _ = fs::remove_file(&draft);
        }
    }
}
