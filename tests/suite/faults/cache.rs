//! The disk cache: damaged, unwritable, shared and over its bound. Each test's children sum once.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use clprims::*;

use crate::processes::{files_in, is_on_pocl, role, run_child};
use crate::support::queue_without_sub_groups;

const CHILD: &str = "faults::cache::it_is_reused_and_mends_itself";

fn sum_with(cache: &Path) {
    run_child(CHILD, "child", &[("CLPRIMS_CACHE", &cache)]);
}

fn sum_once() -> Result<Reduce<u32, u64>> {
    let sum = Reduce::sum(&queue_without_sub_groups()?)?;
    assert_eq!(sum.run(&[1u32, 2])?, 3);
    Ok(sum)
}

#[track_caller]
fn only_entry(cache: &Path) -> PathBuf {
    let [entry] = files_in(cache).try_into().expect("one entry, and no draft");
    entry
}

fn changed(file: &Path) -> SystemTime {
    fs::metadata(file).unwrap().modified().unwrap()
}

#[test]
fn it_is_reused_and_mends_itself() -> Result<()> {
    if role().is_some() {
        // On PoCL, only this makes an entry.
        return sum_once()?.binary().map(drop);
    }
    let folder = tempfile::tempdir().unwrap();
    let run = |cache: &dyn AsRef<OsStr>| {
        run_child(CHILD, "child", &[("CLPRIMS_CACHE", cache), ("XDG_CACHE_HOME", &folder.path())]);
    };
    let cache = folder.path().join("clprims");
    run(&"off");
    assert!(!cache.exists());
    run(&"");
    let entry = only_entry(&cache);
    let (first_written, whole) = (changed(&entry), fs::read(&entry).unwrap());
    run(&cache);
    assert_eq!(changed(&entry), first_written);

    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&whole[..whole.len() / 2], &flipped, &[]] {
        fs::write(&entry, damaged).unwrap();
        run(&cache);
        queue_without_sub_groups()?.load_binary(&fs::read(&entry).unwrap())?;
    }
    run(&entry.join("not a folder"));
    fs::remove_file(&entry).and_then(|()| fs::create_dir(&entry)).unwrap();
    run(&cache);
    assert_eq!(only_entry(&cache), entry);
    Ok(())
}

#[test]
fn a_call_stores_its_program_only_where_that_compiles_nothing() -> Result<()> {
    if role().is_some() {
        return sum_once().map(drop);
    }
    let cache = tempfile::tempdir().unwrap();
    let test = "faults::cache::a_call_stores_its_program_only_where_that_compiles_nothing";
    run_child(test, "child", &[("CLPRIMS_CACHE", &cache.path())]);
    assert_eq!(files_in(cache.path()).len(), if is_on_pocl() { 0 } else { 1 });
    Ok(())
}

#[test]
fn processes_fill_it_at_once() -> Result<()> {
    let cache = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| sum_with(cache.path())))));
    queue_without_sub_groups()?.load_binary(&fs::read(only_entry(cache.path())).unwrap())
}

/// Permission bits do not bind root, so the child gets file systems of its own.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs a system that gives a process mounts of its own"]
fn it_may_be_read_only_or_full() {
    let cache = tempfile::tempdir().unwrap();
    let isolated = |script: &str| {
        let mut command = std::process::Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-ec", script]);
        command.arg(std::env::current_exe().unwrap()).args(["--exact", CHILD]);
        command.env(crate::processes::ROLE, "child").env("CLPRIMS_CACHE", cache.path());
        command.output()
    };
    let mount = r#"cd /; cache=$CLPRIMS_CACHE; mount -t tmpfs -o size=4k none "$cache""#;
    let can_mount = isolated(mount).is_ok_and(|output| output.status.success());
    crate::support::require(can_mount, "mounts of its own");
    // The one page has no room for a whole entry.
    for state in ["true", r#"mount -o remount,ro "$cache""#] {
        let script = format!(r#"{mount}; {state}; "$0" "$@"; [ -z "$(ls -A "$cache")" ]"#);
        crate::processes::assert_passed(isolated(&script).unwrap(), state);
    }
}

#[test]
fn past_its_bound_the_least_recently_used_entries_go_and_nothing_else() {
    let cache = tempfile::tempdir().unwrap();
    let age = |path: &Path, days: u64| {
        let then = SystemTime::now() - Duration::from_secs(days * 86_400);
        File::options().write(true).open(path).unwrap().set_modified(then).unwrap();
    };
    // 200 MiB each, of which all but the start is a hole.
    let plant = |name: String, start: &[u8], days| {
        let path = cache.path().join(name);
        fs::write(&path, start).unwrap();
        File::options().write(true).open(&path).unwrap().set_len(200 << 20).unwrap();
        age(&path, days);
        path
    };
    sum_with(cache.path());
    let used = only_entry(cache.path());
    let ours = fs::read(&used).unwrap();
    age(&used, 50);
    let entries = [1, 2, 3, 4, 5, 6].map(|days| plant(format!("{days:032x}.bin"), &ours, days));
    plant(format!("{:032x}.1.clprims-draft", 7), &ours, 1);
    let mut kept = vec![
        plant(format!("{:032x}.2.clprims-draft", 7), &ours, 0),
        plant(format!("{:032x}.bin", 8), b"another program's file", 99),
        plant("saved by hand.bin".into(), &ours, 99),
    ];

    // A hit makes the oldest entry the newest, and only a write prunes.
    sum_with(cache.path());
    assert_eq!(files_in(cache.path()).len(), 11);
    let family = if Queue::best().unwrap().family() == Family::Gpu { "cpu" } else { "gpu" };
    run_child(CHILD, "child", &[("CLPRIMS_CACHE", &cache.path()), ("CLPRIMS_FAMILY", &family)]);
    kept.extend(entries[..3].iter().cloned().chain([used]));
    let left = files_in(cache.path());
    assert!(
        kept.iter().all(|file| left.contains(file)) && left.len() == kept.len() + 1,
        "{left:?}"
    );
}
