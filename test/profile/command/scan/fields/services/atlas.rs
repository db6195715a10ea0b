//! The tiles are older than the box that holds them, and main's stack still points to them.
use std::sync::{Arc, Mutex};

struct Layers {
    tiles: Vec<u8>,
    names: Vec<String>,
}

struct Atlas {
    title: String,
    layers: Mutex<Layers>,
}

fn main() {
    let layers = Mutex::new(Layers {
        tiles: vec![1; 2 << 20],
        names: Vec::new(),
    });
    let atlas = Arc::new(Atlas {
        title: "world".into(),
        layers,
    });
    let cursor = atlas.layers.lock().unwrap().tiles.as_ptr();
    atlas
        .layers
        .lock()
        .unwrap()
        .names
        .resize(20000, "x".repeat(200));
    println!("ready {:p}", &cursor);
    for _ in std::io::stdin().lines() {
        println!(
            "{:?} {} {}",
            cursor,
            atlas.title,
            atlas.layers.lock().unwrap().tiles.len()
        );
    }
}
