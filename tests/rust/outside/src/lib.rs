//! A dependency that is not a member of the workspace.

#[inline(never)]
pub fn stamp(cell: &mut u64) {
    *cell = 0xdeb0_0001;
}
