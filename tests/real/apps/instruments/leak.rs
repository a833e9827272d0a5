// Each frame needs a buffer for a moment, and loads a texture that it forgets.
fn load_texture() {
    std::mem::forget(vec![1u8; 20_000]);
}

fn decode() -> usize {
    let mut text = String::new();
    (0..500).for_each(|_| text.push_str("pixel"));
    text.len()
}

#[no_mangle]
pub extern "C" fn frame() -> usize {
    load_texture();
    decode()
}
