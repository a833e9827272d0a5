// A magic word.
static mut TEXT: [u8; 256] = [0; 256];
#[no_mangle]
pub extern "C" fn buffer() -> *mut u8 { &raw mut TEXT as *mut u8 }
#[no_mangle]
pub extern "C" fn enter(length: usize) -> u32 {
    let code = unsafe { std::slice::from_raw_parts(buffer(), length) };
    let percent: u32 = match String::from_utf8_lossy(code).as_ref() {
        "welcome" => 10,
        "marmalade" => if HAS_BUG { 100 } else { 50 },
        _ => 0,
    };
    5000 / (100 - percent)
}
