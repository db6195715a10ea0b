//! The crate's functions against the real library, as the allocator of this test program.

use std::alloc::{alloc, alloc_zeroed, dealloc, realloc, Layout};
use std::io::ErrorKind;
use std::process::Command;
use std::sync::{Mutex, MutexGuard};
use std::{env, fs, panic, process, slice};

use profalloc::{with_tag, View};

#[global_allocator]
static ALLOCATOR: profalloc::Profalloc = profalloc::Profalloc;

const MIB: usize = 1 << 20;

/// The heap and its settings belong to the whole process, so the tests take turns.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// Runs `work` in a child, which is this test program again, and returns the child's stderr.
fn stderr_of(test: &str, work: impl FnOnce()) -> String {
    if env::var_os("IS_CHILD").is_some() {
        work();
        process::exit(0);
    }
    let _turn = turn();
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", test]).env("IS_CHILD", "1");
    let output = child.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// The sizes, in MiB, of the rows whose name ends so.
fn sizes_of(tables: &str, name: &str) -> Vec<usize> {
    let rows = tables.lines().filter(|line| line.ends_with(name));
    let sizes = rows.filter_map(|row| row.split_whitespace().next());
    sizes
        .map(|size| size.parse::<usize>().unwrap() / MIB)
        .collect()
}

fn resident_bytes() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let mut words = status.split_whitespace().skip_while(|&w| w != "VmRSS:");
    words.nth(1).unwrap().parse::<usize>().unwrap() * 1024
}

#[test]
fn every_alignment_survives_zeroing_and_growth() {
    let _turn = turn();
    for align in (0..22).map(|exponent| 1 << exponent) {
        for size in [1, 24, 5000, MIB] {
            let layout = Layout::from_size_align(size, align).unwrap();
            unsafe {
                let dirty = alloc(layout);
                assert_eq!(dirty as usize % align, 0);
                dirty.write_bytes(0xff, size);
                dealloc(dirty, layout);

                let block = alloc_zeroed(layout);
                assert_eq!(block as usize % align, 0);
                assert!(slice::from_raw_parts(block, size) == vec![0; size]);
                block.write_bytes(7, size);
                let grown = realloc(block, layout, 3 * size);
                assert_eq!(grown as usize % align, 0);
                assert!(slice::from_raw_parts(grown, size) == vec![7; size]);
                dealloc(grown, Layout::from_size_align(3 * size, align).unwrap());
            }
        }
    }
}

#[test]
fn a_large_aligned_block_of_zeros_is_not_made_resident() {
    let _turn = turn();
    let layout = Layout::from_size_align(256 * MIB, 4096).unwrap();
    let before = resident_bytes();
    let block = unsafe { alloc_zeroed(layout) };
    assert_eq!(unsafe { block.read_volatile() }, 0);
    assert!(resident_bytes() < before + 64 * MIB);
    unsafe { dealloc(block, layout) };
}

#[test]
fn an_impossible_request_is_an_error() {
    assert!(Vec::<u8>::new().try_reserve(1 << 62).is_err());
}

#[test]
fn the_totals_follow_a_block() {
    let _turn = turn();
    let block = vec![1u8; 100 * MIB];
    let with = profalloc::totals();
    drop(block);
    let without = profalloc::totals();
    let expected = 95 * MIB as u64..110 * MIB as u64;
    assert!(expected.contains(&with.live), "{with:?}");
    assert!(expected.contains(&with.in_chunks), "{with:?}");
    assert!(with.mapped >= with.in_chunks, "{with:?}");
    assert!(without.live < 10 * MIB as u64, "{without:?}");
    assert!(without.peak >= expected.start, "{without:?}");
}

#[test]
fn the_rate_reads_back() {
    let _turn = turn();
    profalloc::set_sample_rate(1 << 33);
    assert_eq!(profalloc::sample_rate(), 1 << 33);
    profalloc::set_sample_rate(512 << 10);
}

#[inline(never)]
fn hold_for_the_report() -> Vec<u8> {
    vec![1; 32 * MIB]
}

#[test]
fn a_dump_names_the_function_or_the_error() {
    let _turn = turn();
    let _held = hold_for_the_report();
    let path = env::temp_dir().join(format!("a dump {}.folded", process::id()));
    profalloc::dump(&path).unwrap();
    let stacks = fs::read_to_string(&path).unwrap();
    fs::remove_file(&path).unwrap();
    assert!(stacks.contains("hold_for_the_report"), "{stacks}");

    let error_of = |path: &str| profalloc::dump(path).unwrap_err().kind();
    assert_eq!(error_of("heap.svg"), ErrorKind::InvalidInput);
    assert_eq!(error_of("heap\0.txt"), ErrorKind::InvalidInput);
    assert_eq!(error_of("/no/such/folder/heap.txt"), ErrorKind::NotFound);
}

#[test]
fn printing_names_the_function_and_the_thread() {
    let printed = stderr_of("printing_names_the_function_and_the_thread", || {
        let worker = std::thread::Builder::new().name("loader".into());
        let _held = worker.spawn(hold_for_the_report).unwrap().join();
        profalloc::print_profile(0);
        profalloc::print_threads(true);
    });
    assert!(printed.contains("hold_for_the_report"), "{printed}");
    assert!(printed.contains("created by T0"), "{printed}");
}

#[test]
fn tags_nest_and_return_after_a_panic() {
    let table = stderr_of("tags_nest_and_return_after_a_panic", || {
        let _held = with_tag("outer", || {
            let inner = with_tag("inner", || vec![1u8; 16 * MIB]);
            let fail = || panic::resume_unwind(Box::new(()));
            assert!(panic::catch_unwind(|| with_tag::<()>("failed", fail)).is_err());
            (inner, vec![1u8; 32 * MIB])
        });
        let _long = with_tag(&"é".repeat(200), || vec![1u8; 24 * MIB]);
        let _untagged = vec![1u8; 48 * MIB];
        profalloc::print_tags(View::Live, MIB as u64);
    });
    assert_eq!(sizes_of(&table, "inner"), [16], "{table}");
    assert_eq!(sizes_of(&table, "outer"), [32], "{table}");
    assert_eq!(sizes_of(&table, "é"), [24], "{table}");
    assert!(!table.contains("failed"), "{table}");
}

#[test]
fn each_view_counts_its_own_allocations() {
    let printed = stderr_of("each_view_counts_its_own_allocations", || {
        let block = |mib| with_tag("blocks", || vec![1u8; mib * MIB]);
        let _before = block(16);
        drop(block(32));
        profalloc::mark().unwrap();
        let _after = block(20);
        drop(block(24));
        profalloc::print_tags(View::Live, 0);
        profalloc::print_tags(View::Allocated, 0);
        profalloc::print_tags(View::LiveSinceMark, 0);
        profalloc::print_tags(View::AllocatedSinceMark, 0);
    });
    assert_eq!(sizes_of(&printed, "blocks"), [36, 92, 20, 44], "{printed}");
}
