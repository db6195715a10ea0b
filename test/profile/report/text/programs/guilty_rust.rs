//! The faults of guilty_c.c, behind Rust's collections. Usage: guilty_rust leak|peak|kill
use std::collections::HashMap;
use std::sync::Mutex;

extern "C" {
    fn raise(signal: i32) -> i32;
}
const SIGKILL: i32 = 9;

static TABLE: Mutex<Vec<u8>> = Mutex::new(Vec::new());

#[derive(Default)]
struct State {
    rows: HashMap<usize, String>,
    upload: Vec<Vec<u8>>,
}

#[inline(never)]
fn forget_requests(_: &mut State) {
    for _ in 0..500 {
        let request = Box::leak(vec![1u8; 4000].into_boxed_slice()); /* the leak */
        unsafe { std::ptr::read_volatile(&request.as_ptr()) };
    }
}

#[inline(never)]
fn load_rows(state: &mut State) {
    for _ in 0..2000 {
        let row = "r".repeat(4000); /* the peak */
        state.rows.insert(state.rows.len(), row);
    }
}

#[inline(never)]
fn read_upload(state: &mut State) {
    for _ in 0..8 {
        state.upload.push(vec![1u8; 1 << 20]); /* the kill */
    }
}

fn main() {
    let fault = std::env::args().nth(1).unwrap();
    let step = match fault.as_str() {
        "leak" => forget_requests,
        "peak" => load_rows,
        _ => read_upload,
    };
    TABLE.lock().unwrap().resize(12 << 20, 1);
    let mut state = State::default();
    step(&mut state);
    step(&mut state);
    step(&mut state);
    step(&mut state);
    if fault == "kill" {
        unsafe { raise(SIGKILL) };
    }
    if fault == "peak" {
        *TABLE.lock().unwrap() = Vec::new();
    }
}
