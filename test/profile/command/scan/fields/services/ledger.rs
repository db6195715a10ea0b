//! A ledger in Rust, whose state is in nested structs, boxes, maps and an enum. Its argument says
//! where the state lies. It leaks parents with their children.
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex, RwLock};

struct Account {
    history: Vec<u64>,
}

enum Job {
    Idle,
    Mail(String),
}

#[derive(Default)]
struct Books {
    accounts: HashMap<u64, Box<Account>>,
    notes: BTreeMap<u64, String>,
}

#[derive(Default)]
struct Ledger {
    books: Books,
    jobs: Mutex<VecDeque<Job>>,
}

struct Node {
    parent: Mutex<Option<Arc<Node>>>,
    children: Mutex<Vec<Arc<Node>>>,
}

static LEDGER: Mutex<Option<Ledger>> = Mutex::new(None);

fn new_node(parent: Option<Arc<Node>>) -> Arc<Node> {
    Arc::new(Node {
        parent: Mutex::new(parent),
        children: Mutex::new(Vec::new()),
    })
}

fn serve(ledger: &mut Ledger, number: u64) {
    ledger.books.accounts.insert(
        number,
        Box::new(Account {
            history: vec![number; 50],
        }),
    );
    ledger.books.notes.insert(number, "n".repeat(200));
    let job = if number % 2 == 0 {
        Job::Idle
    } else {
        Job::Mail("m".repeat(300))
    };
    ledger.jobs.lock().unwrap().push_back(job);
    let parent = new_node(None);
    let child = new_node(Some(parent.clone()));
    parent.children.lock().unwrap().push(child);
}

fn work(mut serve: impl FnMut(u64)) {
    (0..20000).for_each(&mut serve);
    println!("ready");
    std::io::stdin().lines().for_each(|_| serve(0));
}

fn main() {
    let place = std::env::args().next_back().unwrap();
    if place == "global" {
        *LEDGER.lock().unwrap() = Some(Ledger::default());
        let worker = || work(|number| serve(LEDGER.lock().unwrap().as_mut().unwrap(), number));
        std::thread::spawn(worker).join().unwrap();
    } else if place == "local" {
        let mut ledger = Ledger::default();
        work(|number| serve(&mut ledger, number));
    } else {
        let ledger = Arc::new(RwLock::new(Ledger::default()));
        let shared = ledger.clone();
        std::thread::spawn(move || work(|number| serve(&mut shared.write().unwrap(), number)))
            .join()
            .unwrap();
    }
}
