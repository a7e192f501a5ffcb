pub struct Counter {
    pub step: u32,
    pub total: u64,
}

impl Counter {
    /// ```
    /// sample::Counter { step: 0, total: 0 }.set(0xd0c7_e570);
    /// ```
    #[inline(never)]
    pub fn set(&mut self, total: u64) {
        self.total = total;
    }
}

#[test]
fn sets() {
    Counter { step: 0, total: 0 }.set(0x7e57_7e57);
}
