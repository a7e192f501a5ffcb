use sample::Counter;
use std::hint::black_box;
use std::sync::Mutex;

static mut COUNTER: Counter = Counter { step: 1, total: 0 };

struct SetsWhenDropped;

impl Drop for SetsWhenDropped {
    fn drop(&mut self) {
        unsafe { (*std::ptr::addr_of_mut!(COUNTER)).set(0xd409_9ed0) }
    }
}

fn compute() {
    let mut squares: Vec<u128> = (0..black_box(40)).map(|n| (n * 37 % 41) * (n << 60)).collect();
    squares.sort_unstable();
    let mean = squares.iter().map(|&n| n as f64).sum::<f64>() / squares.len() as f64;
    let scale: Box<dyn Fn(f64) -> u8> = Box::new(|x| x.sqrt() as u8);
    let mut cell = 0;
    outside::stamp(&mut cell);
    unsafe { (*std::ptr::addr_of_mut!(COUNTER)).set(cell + black_box(scale)(mean) as u64) };
    println!("{} {} {}", answer::answer!(), env!("FROM_BUILD_SCRIPT"), cfg!(users_flag));
}

fn count_in_threads() {
    let shared = Mutex::new(Counter { step: 1, total: 0 });
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                for _ in 0..50 {
                    let mut counter = shared.lock().unwrap();
                    let total = counter.total + counter.step as u64;
                    counter.set(total);
                }
            });
        }
    });
}

fn panic_twice() {
    let fail = || {
        let _guard = SetsWhenDropped;
        black_box([0; 3])[black_box(3)]
    };
    assert!(std::panic::catch_unwind(fail).is_err());
    unsafe { (*std::ptr::addr_of_mut!(COUNTER)).set(0xca09_4700) };
    fail();
}

enum Shape {
    Empty,
    Square { side: u16 },
}

static mut KEPT: (Vec<Counter>, Option<Box<Counter>>, Shape) = (Vec::new(), None, Shape::Empty);

fn keep() {
    let kept = black_box(unsafe { &mut *std::ptr::addr_of_mut!(KEPT) });
    for step in 0..black_box(6) {
        kept.0.push(Counter { step, total: 0 });
    }
    kept.0[5].set(55);
    kept.1.insert(Box::new(Counter { step: 0, total: 0 })).set(66);
    kept.2 = black_box(Shape::Square { side: 7 });
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("threads") => count_in_threads(),
        Some("panic") => panic_twice(),
        Some("keep") => keep(),
        _ => compute(),
    }
}
