//! How much memory a process holds, and whether that has grown.

use std::alloc::System;

use modis_tools_benches::resident_memory_mb;
use serde::{Deserialize, Serialize};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Tables that have doubled once more, and caches at another point of their cycle.
const HEAP_SLACK_MB: f64 = 1.0;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Memory {
    /// Allocated and not yet freed.
    pub(crate) heap_mb: f64,
    /// Zero off Linux.
    pub(crate) resident_mb: f64,
}

impl Memory {
    pub(crate) fn now() -> Self {
        let stats = ALLOCATOR.stats();
        Self {
            heap_mb: (stats.bytes_allocated as f64 - stats.bytes_deallocated as f64) / 1e6,
            resident_mb: resident_memory_mb().unwrap_or_default(),
        }
    }
}

/// The heap shows a leak exactly. Resident memory has more slack: the allocator keeps freed pages.
pub(crate) fn assert_flat(part: &str, early: Memory, late: Memory) {
    println!(
        "{part}: live heap {:.2} MB, then {:.2} MB; resident {:.1} MB, then {:.1} MB",
        early.heap_mb, late.heap_mb, early.resident_mb, late.resident_mb
    );
    assert!(late.heap_mb <= early.heap_mb + HEAP_SLACK_MB, "{part}: the live heap grew");
    assert!(late.resident_mb <= early.resident_mb * 1.25 + 8.0, "{part}: resident memory grew");
}
