//! Fills a cache under a tag, and prints who holds the memory: `cargo run --example cache`.

use std::collections::HashMap;

#[global_allocator]
static ALLOCATOR: profalloc::Profalloc = profalloc::Profalloc;

fn render_page(number: usize) -> String {
    format!("<p>{number}</p>").repeat(1000)
}

fn main() -> std::io::Result<()> {
    let mut cache = HashMap::new();
    profalloc::mark()?;
    for number in 0..2000 {
        let page = profalloc::with_tag("pages", || render_page(number));
        cache.insert(number, page);
    }
    profalloc::print_profile(90);
    profalloc::print_tags(profalloc::View::LiveSinceMark, 1 << 20);
    println!("{} bytes are live", profalloc::totals().live);
    Ok(())
}
