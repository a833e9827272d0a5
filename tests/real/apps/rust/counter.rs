use std::sync::Mutex;

static AMOUNTS: Mutex<Vec<i32>> = Mutex::new(Vec::new());

#[link(wasm_import_module = "host")]
extern "C" {
    fn log_error(text: *const u8, length: usize);
}

/// Sends each panic's message to the console, as the console_error_panic_hook crate does.
#[no_mangle]
pub extern "C" fn start() {
    std::panic::set_hook(Box::new(|info| {
        let text = info.to_string();
        unsafe { log_error(text.as_ptr(), text.len()) }
    }));
}

#[no_mangle]
pub extern "C" fn add(amount: i32) -> i32 {
    let mut amounts = AMOUNTS.lock().unwrap();
    amounts.push(amount);
    amounts.iter().sum()
}

#[no_mangle]
pub extern "C" fn crash() {
    panic!("the counter is broken");
}
