//! Building programs once: from memory, then the disk cache, then source.

use std::ffi::{CStr, CString};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::driver::build_log::follow_line_directives;
use crate::driver::fork::check_not_forked;
use crate::driver::program::ProgramHandle;
use crate::runtime::compile::binary;
use crate::runtime::compile::disk_cache;
use crate::runtime::compile::includes::Includes;
use crate::runtime::compile::memory_cache::MemoryCache;
use crate::runtime::compile::program::Program;
use crate::runtime::context::Context;
use crate::runtime::trace::span;
use crate::types::error::{Error, Result};
use crate::types::lock::lock;
use crate::types::tuning::Family;

/// What one queue's programs are built with.
pub struct Compiler<'q> {
    pub context: &'q Context,
    pub programs: &'q MemoryCache<Program>,
    pub family: Family,
    /// Each follows a space.
    pub options: &'q str,
}

impl Compiler<'_> {
    /// A program in this version of OpenCL C, unless the queue's options name one.
    pub fn program(
        &self,
        standard: &str,
        primitive: &'static str,
        source: &str,
    ) -> Result<Arc<Program>> {
        let find_includes = || Includes::of(source, self.options);
        let includes = find_includes();
        let parts =
            [&self.binary_target(), &self.binary_settings(), standard, source, &includes.stamp()];
        let key = binary::digest(parts.iter().flat_map(|part| part.as_bytes().iter().chain(b"\0")));
        let build = || {
            let options = self.options_in(standard, "")?;
            let handle = self.build_source(primitive, source, &options)?;
            Program::new(key, options, handle)
        };
        if includes == Includes::Unknown {
            return build().map(Arc::new);
        }
        let slot = self.programs.slot(key);
        let mut slot = lock(&slot);
        if let Some(program) = &*slot {
            span!(DEBUG, "cache_hit", primitive, cache = "memory");
            return Ok(program.clone());
        }
        if let Some(file) = disk_cache::Entry::for_key(key).and_then(|entry| entry.read())
            && let Ok(&[(found, code)]) = self.unpack_binaries(&file).as_deref()
            && found == key
        {
            span!(DEBUG, "cache_hit", primitive, cache = "disk");
            if let Ok(program) = self.load(key, code) {
                return Ok(slot.insert(Arc::new(program)).clone());
            }
        }
        let program = build()?;
        if find_includes() != includes {
            // A file changed during the build, so the key may not describe the program.
            return Ok(Arc::new(program));
        }
        program.awaits_storing.store(true, Relaxed);
        if !self.context.quirks.recompiles_for_binaries {
            self.store(&program);
        }
        Ok(slot.insert(Arc::new(program)).clone())
    }

    pub fn load_binary(&self, binary: &[u8]) -> Result<()> {
        check_not_forked()?;
        for (key, code) in self.unpack_binaries(binary)? {
            let slot = self.programs.slot(key);
            let mut slot = lock(&slot);
            if slot.is_none() {
                let refused = |error: Error| Error::InvalidBinary(error.to_string());
                *slot = Some(Arc::new(self.load(key, code).map_err(refused)?));
            }
            self.programs.make_permanent(key);
        }
        Ok(())
    }

    /// For [`load_binary`](Self::load_binary).
    pub fn save_binary(&self, programs: &[&Program]) -> Result<Vec<u8>> {
        let file = self.pack_binaries(programs)?;
        // Whatever the driver charges for binaries has now been paid.
        programs.iter().for_each(|program| self.store(program));
        Ok(file)
    }

    fn store(&self, program: &Program) {
        if program.awaits_storing.swap(false, Relaxed)
            && let Some(entry) = disk_cache::Entry::for_key(program.key)
            && let Ok(file) = self.pack_binaries(&[program])
        {
            entry.write(&file);
        }
    }

    fn pack_binaries(&self, programs: &[&Program]) -> Result<Vec<u8>> {
        let binaries = programs.iter().map(|Program { key, options, handle, .. }| {
            Ok((*key, [options.as_bytes_with_nul(), &handle.binary()?].concat()))
        });
        let binaries = binaries.collect::<Result<Vec<_>>>()?;
        Ok(binary::pack(&self.binary_target(), &self.binary_settings(), &binaries))
    }

    fn unpack_binaries<'a>(&self, file: &'a [u8]) -> Result<Vec<(u128, &'a [u8])>> {
        binary::unpack(file, &self.binary_target(), &self.binary_settings())
    }

    /// Everything that a program binary is tied to, apart from its source and options.
    fn binary_target(&self) -> String {
        let info = self.context.device.info();
        format!(
            "clprims {} on {} ({}, {}, driver {})",
            env!("CARGO_PKG_VERSION"),
            info.name,
            info.platform,
            info.version,
            info.driver
        )
    }

    fn binary_settings(&self) -> String {
        let options = self.options.trim();
        format!("the {} family with compiler options `{options}`", self.family)
    }

    pub fn options_with(&self, more: &str) -> Result<CString> {
        self.options_in("CL1.2", more)
    }

    fn options_in(&self, standard: &str, more: &str) -> Result<CString> {
        // `-w` would also silence the warnings that plans turn into errors.
        let own = self.options.split(' ').filter(|option| *option != "-w");
        let mut options = Vec::from_iter(own).join(" ") + more;
        if !options.contains("-cl-std=") {
            options = format!("-cl-std={standard}{options}");
        }
        CString::new(options)
            .map_err(|_| Error::InvalidArgument("compiler options must not contain NUL".into()))
    }

    fn load(&self, key: u128, saved: &[u8]) -> Result<Program> {
        let options = CStr::from_bytes_until_nul(saved)
            .map_err(|_| Error::InvalidBinary("it is damaged".into()))?;
        let code = &saved[options.count_bytes() + 1..];
        let handle =
            ProgramHandle::from_binary(&self.context.handle, self.context.device.id(), code)?;
        handle.build(options)?;
        Program::new(key, options.into(), handle)
    }

    pub fn build_source(
        &self,
        primitive: &'static str,
        source: &str,
        options: &CStr,
    ) -> Result<ProgramHandle> {
        span!(INFO, "build", primitive, family = %self.family, device = self.context.device.name());
        let stamped =
            source.to_string() + &Includes::of(source, &options.to_string_lossy()).stamp();
        let handle =
            ProgramHandle::from_source(&self.context.handle, self.context.device.id(), &stamped)?;
        match handle.build(options) {
            Ok(()) => Ok(handle),
            Err(error @ Error::Driver { .. }) => {
                let log = follow_line_directives(&handle.log(), source);
                let log = format!("{log}\n{error}").trim().into();
                Err(Error::Build { primitive, log })
            }
            Err(error) => Err(error),
        }
    }
}
