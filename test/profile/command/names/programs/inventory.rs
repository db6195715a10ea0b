// Holds memory in a Vec, a HashMap, a String and a collected iterator, each from one marked line.
use std::collections::HashMap;

trait Restock {
    fn restock(&mut self, count: u64);
}

impl Restock for Vec<u64> {
    #[inline(never)]
    fn restock(&mut self, count: u64) {
        for item in 0..count {
            self.push(item); // holds 1
        }
    }
}

struct Index {
    by_id: HashMap<u64, u64>,
}

impl Index {
    #[inline(never)]
    fn fill(&mut self, count: u64) {
        for id in 0..count {
            self.by_id.insert(id, id); // holds 2
        }
    }
}

#[inline(never)]
fn squares(count: u64) -> Vec<u64> {
    (0..count).filter(|n| n % 2 == 0).map(|n| n * n).collect() // holds 3
}

#[inline(never)]
fn label(count: u64) -> String {
    format!("{}{}", "x".repeat(count as usize), count) // holds 4
}

fn main() {
    let count = 100_000 * std::env::args().count() as u64;
    let mut stock = Vec::new();
    stock.restock(10 * count);
    let mut index = Index {
        by_id: HashMap::new(),
    };
    index.fill(count);
    let (squares, label) = (squares(2 * count), label(count));
    println!(
        "{} {} {} {}",
        stock.len(),
        index.by_id.len(),
        squares.len(),
        label.len()
    );
    std::process::exit(0);
}
