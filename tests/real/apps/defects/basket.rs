// A count of ten.
static mut ITEMS: [u32; 9] = [0; 9];
static mut COUNT: usize = 0;
#[no_mangle]
pub unsafe extern "C" fn press(button: u32) -> usize {
    match button {
        0 if HAS_BUG || COUNT < 9 => { ITEMS[COUNT] = 7; COUNT += 1 }
        1 => COUNT = COUNT.saturating_sub(1),
        2 | 3 => COUNT = 0,
        _ => {}
    }
    COUNT
}
