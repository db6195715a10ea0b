//! A global allocator for Linux with an always-on heap profiler.
//!
//! ```
//! #[global_allocator]
//! static ALLOCATOR: profalloc::Profalloc = profalloc::Profalloc;
//!
//! fn main() {
//!     let table = vec![1u8; 8 << 20];
//!     profalloc::print_profile(90);
//!     assert!(profalloc::totals().live >= table.len() as u64 / 2);
//! }
//! ```
//!
//! That is all that `profalloc report PID` needs to read the running program. The library is linked
//! statically and replaces `malloc` too, so C libraries in the process share the heap and the
//! profile. The `PROFALLOC_*` variables apply: `PROFALLOC_OUTPUT=heap.html` writes a report at exit.
//!
//! Reports name functions from the symbol table. For files and lines in a release build, set
//! `debug = 1` under `[profile.release]`.
//!
//! The crate is for executables. A `cdylib` cannot replace the `malloc` of the program that loads
//! it: start that program with `profalloc run`.

#![warn(missing_docs)]
#![allow(clippy::needless_doctest_main)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::CString;
use std::io;
use std::mem::size_of;
use std::os::raw::{c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

/// As profalloc.h declares them. Any thread may call each of them at any time.
mod c {
    use std::os::raw::{c_char, c_int, c_uint, c_void};

    extern "C" {
        pub fn profalloc_print_profile(percent: c_uint);
        pub fn profalloc_print_types(view: c_uint, cutoff_bytes: u64);
        pub fn profalloc_print_threads(with_ancestors: c_int);
        pub fn profalloc_dump(path: *const c_char) -> c_int;
        pub fn profalloc_mark() -> c_int;
        pub fn profalloc_get_totals(totals: *mut super::Totals, totals_size: usize);
        pub fn profalloc_get_sample_rate() -> u64;
        pub fn profalloc_set_sample_rate(bytes: u64);
        pub fn profalloc_set_tag(tag: *const c_char) -> *const c_char;
        pub fn profalloc_calloc_typed(
            count: usize,
            size: usize,
            alignment: usize,
            name: *const c_char,
        ) -> *mut c_void;
    }
}

/// The allocator, for `#[global_allocator]`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Profalloc;

// SAFETY: System calls malloc and its siblings, which the linked library defines. What
// profalloc_calloc_typed returns is from the same heap, and is released with free.
unsafe impl GlobalAlloc for Profalloc {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        System.alloc(layout)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        System.dealloc(block, layout)
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        const MALLOC_ALIGNMENT: usize = 16;
        if layout.align() <= MALLOC_ALIGNMENT {
            return System.alloc_zeroed(layout);
        }
        // System would write the zeros, and so make every page of a large block resident.
        c::profalloc_calloc_typed(1, layout.size(), layout.align(), ptr::null()).cast()
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        System.realloc(block, layout, new_size)
    }
}

/// Prints to stderr the call stacks that hold memory now, largest first.
///
/// Stops after the one that takes the share shown past `percent`: 0 prints the largest, and 100
/// prints all. Like every report, it blocks the caller and stops no other thread.
pub fn print_profile(percent: u32) {
    // SAFETY: every value is valid.
    unsafe { c::profalloc_print_profile(percent) }
}

/// Which allocations [`print_tags`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// Those that have not been freed.
    Live = 0,
    /// All since the process started.
    Allocated = 1,
    /// Those made since the last [`mark`] that have not been freed.
    LiveSinceMark = 2,
    /// All since the last [`mark`].
    AllocatedSinceMark = 3,
}

/// Prints to stderr a table of the [tags](with_tag) that have at least `cutoff_bytes`.
pub fn print_tags(view: View, cutoff_bytes: u64) {
    // SAFETY: View has the values of enum profalloc_view.
    unsafe { c::profalloc_print_types(view as _, cutoff_bytes) }
}

/// Prints to stderr what each thread holds and where it was created; `with_ancestors`, also where
/// its parent was, and so on up to the main thread.
pub fn print_threads(with_ancestors: bool) {
    // SAFETY: every value is valid.
    unsafe { c::profalloc_print_threads(with_ancestors.into()) }
}

fn result_of(status: c_int) -> io::Result<()> {
    match status {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Writes the full report. The file appears whole or not at all, readable by its owner only.
///
/// The path's ending picks the format: `.txt`, `.html`, `.pb.gz` (pprof), `.folded` or `.json`.
///
/// # Errors
///
/// [`io::ErrorKind::InvalidInput`] for any other ending, or the error of writing the file.
///
/// ```no_run
/// profalloc::dump("heap.html")?;
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn dump(path: impl AsRef<Path>) -> io::Result<()> {
    let path = CString::new(path.as_ref().as_os_str().as_bytes())?;
    // SAFETY: the path ends in a 0 and outlives the call.
    result_of(unsafe { c::profalloc_dump(path.as_ptr()) })
}

/// Starts a new period for the reports' "since the mark" figures, which show what has grown.
///
/// It takes time in proportion to the heap.
///
/// # Errors
///
/// There was no memory for the record of the heap.
pub fn mark() -> io::Result<()> {
    // SAFETY: it takes no argument.
    result_of(unsafe { c::profalloc_mark() })
}

/// The size of the heap, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct Totals {
    /// What the program has asked for and not freed, to within 3% or 1 MiB.
    pub live: u64,
    /// The most that was ever live.
    pub peak: u64,
    /// In whole chunks that are live, or kept by other threads for their next allocations.
    pub in_chunks: u64,
    /// The address space for chunks.
    pub mapped: u64,
    /// Empty but resident, and soon returned to the system.
    pub releasable: u64,
}

/// Reads the totals, in a time that does not depend on the size of the heap.
#[must_use]
pub fn totals() -> Totals {
    let mut totals = Totals::default();
    // SAFETY: Totals has the layout of struct profalloc_totals, and its size bounds the writes.
    unsafe { c::profalloc_get_totals(&mut totals, size_of::<Totals>()) };
    totals
}

/// The mean number of bytes between samples.
#[must_use]
pub fn sample_rate() -> u64 {
    // SAFETY: it takes no argument.
    unsafe { c::profalloc_get_sample_rate() }
}

/// Sets the mean number of bytes between samples: 1 records every allocation, and 0 none.
///
/// It applies from each thread's next allocation.
pub fn set_sample_rate(bytes: u64) {
    // SAFETY: every value is valid.
    unsafe { c::profalloc_set_sample_rate(bytes) }
}

/// Runs `work`, and names what this thread allocates meanwhile `tag` in the reports.
///
/// Tags nest, and the outer one returns when `work` does, or panics. A tag is cut at a 0 or at 255
/// bytes. It belongs to the thread, so in async code it covers a `poll` and never an `.await`.
///
/// ```
/// let index = profalloc::with_tag("index", || vec![0u32; 1 << 20]);
/// profalloc::print_tags(profalloc::View::Live, 0);
/// ```
#[inline]
pub fn with_tag<T>(tag: &str, work: impl FnOnce() -> T) -> T {
    struct Outer(*const c_char);
    impl Drop for Outer {
        fn drop(&mut self) {
            // SAFETY: the outer tag's own scope is still open.
            unsafe { c::profalloc_set_tag(self.0) };
        }
    }

    let mut text = [0u8; 256];
    let mut length = tag.len().min(text.len() - 1);
    while !tag.is_char_boundary(length) {
        length -= 1;
    }
    text[..length].copy_from_slice(&tag.as_bytes()[..length]);
    // SAFETY: the text ends in a 0. It is declared first, so it outlives its time as the tag.
    let _outer = Outer(unsafe { c::profalloc_set_tag(text.as_ptr().cast()) });
    work()
}
