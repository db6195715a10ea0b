//! A search service on two threads. One parses messages into owned values; the other indexes them,
//! drops the oldest and answers queries. Usage: search PERCENT.
use std::collections::hash_map::DefaultHasher;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::hash::BuildHasherDefault;
use std::sync::{mpsc, Arc};

const KEPT_DOCUMENTS: usize = 20_000;
const BATCH: usize = 128;

struct Document {
    id: u64,
    fields: BTreeMap<String, String>,
    words: Vec<String>,
}

enum Request {
    Add(Arc<Document>),
    Find(Vec<String>),
}

fn below(state: &mut u64, limit: u64) -> u64 {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
    ((*state >> 32) * limit) >> 32
}

fn some_words(state: &mut u64, count: u64) -> String {
    let word = |_| {
        let vocabulary = 64 << below(state, 10);
        format!("W{:x}ord", below(state, vocabulary))
    };
    (0..count).map(word).collect::<Vec<_>>().join(" ")
}

fn message(state: &mut u64) -> String {
    if below(state, 3) == 0 {
        return format!("FIND {}", some_words(state, 2));
    }
    let (author, length) = (below(state, 5000), 3 + below(state, 12));
    let body = some_words(state, length);
    format!("ADD author=user-{author};language=en;title=Note by {author};body={body}")
}

fn parse(id: u64, text: &str) -> Option<Request> {
    let words_of = |text: &str| text.split(' ').map(str::to_lowercase).collect();
    let (verb, rest) = text.split_once(' ')?;
    if verb == "FIND" {
        return Some(Request::Find(words_of(rest)));
    }
    let pairs = rest.split(';').filter_map(|pair| pair.split_once('='));
    let mut fields: BTreeMap<_, _> = pairs.map(|(k, v)| (k.to_owned(), v.to_owned())).collect();
    let words = words_of(&fields.remove("body")?);
    Some(Request::Add(Arc::new(Document { id, fields, words })))
}

#[derive(Default)]
struct Index {
    documents: VecDeque<Arc<Document>>,
    postings: HashMap<String, VecDeque<Arc<Document>>, BuildHasherDefault<DefaultHasher>>,
}

impl Index {
    fn add(&mut self, document: Arc<Document>) {
        for word in &document.words {
            let list = self.postings.entry(word.clone()).or_default();
            list.push_back(document.clone());
        }
        self.documents.push_back(document);
        if self.documents.len() > KEPT_DOCUMENTS {
            for word in &self.documents.pop_front().unwrap().words {
                let list = self.postings.get_mut(word).unwrap();
                list.pop_front();
                if list.is_empty() {
                    self.postings.remove(word);
                }
            }
        }
    }

    fn find(&self, words: &[String]) -> String {
        let lists = words.iter().filter_map(|word| self.postings.get(word));
        let hits: BTreeSet<String> = lists
            .flat_map(|list| list.iter().rev().take(4))
            .map(|hit| format!("{}: {}", hit.id, hit.fields["title"]))
            .collect();
        hits.into_iter().collect::<Vec<_>>().join("\n")
    }
}

fn main() {
    let percent = std::env::args().nth(1).and_then(|text| text.parse().ok());
    let batches = percent.map(|percent: u64| percent * 30);
    let batches = batches.expect("usage: search PERCENT");
    let (sender, receiver) = mpsc::sync_channel::<Vec<Request>>(8);
    std::thread::spawn(move || {
        let mut state = 1;
        for batch in 0..batches {
            let ids = (batch * BATCH as u64..).take(BATCH);
            let requests = ids.filter_map(|id| parse(id, &message(&mut state)));
            sender.send(requests.collect()).unwrap();
        }
    });
    let mut index = Index::default();
    let mut answered = 0;
    for request in receiver.into_iter().flatten() {
        match request {
            Request::Add(document) => index.add(document),
            Request::Find(words) => answered += index.find(&words).len(),
        }
    }
    println!("{answered} {}", index.postings.len());
}
