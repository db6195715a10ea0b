// Rust names a stack overflow from its handler, which it installs only where it finds none.
extern "C" {
    fn read_after_free() -> i32;
}

#[allow(unconditional_recursion)]
fn deep(depth: u64) -> u64 {
    deep(depth + 1) + 1
}

fn main() {
    println!("read {}", unsafe { read_after_free() });
    deep(0);
}
