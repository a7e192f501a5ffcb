//! A fee that nobody meant to change ends up as 0. Find out who did it:
//!
//!     memreel cargo run
//!     memreel who trace.reel bank::LEDGER.fee

#[repr(C)]
struct Ledger {
    balances: [u32; 4],
    fee: u32,
}

static mut LEDGER: Ledger = Ledger { balances: [100; 4], fee: 3 };

/// The caller must give an account that exists.
unsafe fn close_account(ledger: *mut Ledger, account: usize) {
    let balances = std::ptr::addr_of_mut!((*ledger).balances).cast::<u32>();
    *balances.add(account) = 0;
}

fn main() {
    let ledger: *mut _ = unsafe { &mut *std::ptr::addr_of_mut!(LEDGER) };
    for account in 1..=4 {
        unsafe { close_account(ledger, std::hint::black_box(account)) };
    }
    println!("the fee is {}", unsafe { std::ptr::addr_of!((*ledger).fee).read_volatile() });
}
