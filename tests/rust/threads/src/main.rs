//! Shares data in each way that the standard library offers. With the argument `faulty`, it also has one race.
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{mpsc, Arc, Barrier, Condvar, Mutex, OnceLock, RwLock};
use std::thread;
use std::time::Duration;

static TABLE: OnceLock<Vec<u64>> = OnceLock::new();
static READY: AtomicBool = AtomicBool::new(false);
static mut MESSAGE: u64 = 0;

fn pause() {
    thread::sleep(Duration::from_micros(200));
}

/// The pauses make the others wait, in the parts of the locks that are not inlined.
fn locks() {
    let shared = Arc::new((Mutex::new(HashMap::new()), RwLock::new(Vec::new()), Barrier::new(3)));
    let spawn = |id: u64| {
        let shared = Arc::clone(&shared);
        thread::spawn(move || {
            let (counts, list, barrier) = &*shared;
            let table = TABLE.get_or_init(|| {
                pause();
                vec![1, 2, 3]
            });
            for round in 0..20 {
                let mut counts = counts.lock().unwrap();
                *counts.entry(round).or_insert(0) += table[id as usize];
                pause();
                drop(counts);
                let mut writing = list.write().unwrap();
                writing.push(format!("{id} {round}"));
                pause();
                drop(writing);
                assert!(!list.read().unwrap()[0].is_empty());
                barrier.wait();
            }
            vec![id; 4]
        })
    };
    let workers: Vec<_> = (0..3).map(spawn).collect();
    println!("{}", workers.into_iter().map(|worker| worker.join().unwrap()[1]).sum::<u64>());
}

fn scopes_and_channels() {
    let mut halves = [0u64; 8];
    let signal = (Mutex::new(None), Condvar::new());
    let (sender, receiver) = mpsc::channel();
    let (bounded_sender, bounded_receiver) = mpsc::sync_channel(0);
    thread::scope(|scope| {
        for half in halves.chunks_mut(4) {
            let (sender, bounded_sender) = (sender.clone(), bounded_sender.clone());
            scope.spawn(move || {
                for i in 0..50 {
                    half[i % 4] += 1;
                    sender.send(Box::new(i)).unwrap();
                    bounded_sender.send(i.to_string()).unwrap();
                }
            });
        }
        scope.spawn(|| {
            pause();
            *signal.0.lock().unwrap() = Some(String::from("go"));
            signal.1.notify_one();
        });
        println!("{:?}", signal.1.wait_while(signal.0.lock().unwrap(), |text| text.is_none()).unwrap());
        println!("{}", (0..100).map(|_| *receiver.recv().unwrap() + bounded_receiver.recv().unwrap().len()).sum::<usize>());
    });
    println!("{}", halves.iter().sum::<u64>());
}

fn message(order: Ordering) {
    let writer = thread::spawn(|| {
        unsafe { MESSAGE = 42 };
        println!("sent");
        READY.store(true, Ordering::Release);
    });
    while !READY.load(order) {
        pause();
    }
    let received = unsafe { MESSAGE };
    println!("{received}");
    writer.join().unwrap();
}

fn main() {
    locks();
    scopes_and_channels();
    let is_faulty = std::env::args().any(|argument| argument == "faulty");
    message(if is_faulty { Ordering::Relaxed } else { Ordering::Acquire });
}
