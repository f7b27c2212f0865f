//! The one way to take a mutex.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks even after another thread's panic: nothing here is left half-updated under a lock.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
