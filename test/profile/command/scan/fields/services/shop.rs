//! A shop in Rust, all of whose state is in one struct that main shares with a worker. The audit
//! log grows, and each cart that is dropped is leaked, in a cycle with its customer.
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

struct Event {
    order: u64,
    text: String,
}

#[derive(Default)]
struct State {
    stock: HashMap<u64, String>,
    audit_log: Vec<Event>,
    orders: u64,
}

struct Customer {
    name: String,
    cart: RefCell<Option<Rc<Cart>>>,
}

struct Cart {
    items: Vec<u64>,
    customer: Rc<Customer>,
}

fn serve(state: &Mutex<State>, order: u64) -> usize {
    let customer = Rc::new(Customer {
        name: format!("customer {}", order),
        cart: RefCell::new(None),
    });
    let cart = Rc::new(Cart {
        items: vec![order; 12],
        customer: customer.clone(),
    });
    *customer.cart.borrow_mut() = Some(cart.clone());
    let mut state = state.lock().unwrap();
    state.orders += 1;
    state.stock.insert(order % 5000, cart.customer.name.clone());
    state.audit_log.push(Event {
        order,
        text: "x".repeat(200),
    });
    cart.items.len()
}

fn main() {
    let state = Arc::new(Mutex::new(State::default()));
    let shared = Arc::clone(&state);
    let worker = std::thread::spawn(move || {
        for order in 0..60000 {
            serve(&shared, order);
        }
        println!("ready");
        for _ in std::io::stdin().lines() {
            serve(&shared, 0);
        }
    });
    worker.join().unwrap();
    let state = state.lock().unwrap();
    println!(
        "{}",
        state
            .audit_log
            .iter()
            .map(|event| event.order + event.text.len() as u64)
            .sum::<u64>()
    );
}
