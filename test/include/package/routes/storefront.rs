//! A user's program. It holds memory from Rust and from C, prints its id, and waits for a line.

#[global_allocator]
static ALLOCATOR: profalloc::Profalloc = profalloc::Profalloc;

extern "C" {
    fn strdup(text: *const u8) -> *mut u8;
}

#[inline(never)]
fn load_catalog() -> Vec<u8> {
    vec![7; 64 << 20]
}

#[inline(never)]
fn copy_in_libc() -> *mut u8 {
    let text = "x".repeat(32 << 20) + "\0";
    unsafe { strdup(text.as_ptr()) }
}

fn main() {
    let catalog = std::thread::spawn(load_catalog).join().unwrap();
    let copy = copy_in_libc();
    println!("{} {:p} {:p}", std::process::id(), catalog.as_ptr(), copy);
    std::io::stdin().read_line(&mut String::new()).unwrap();
}
