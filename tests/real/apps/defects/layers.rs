// An order of two features: pasting what was copied before the layers were flattened.
static mut LAYERS: usize = 1;
static mut COPIED: Option<usize> = None;
#[no_mangle]
pub unsafe extern "C" fn press(button: u32) -> usize {
    match (button, COPIED) {
        (0, _) => LAYERS = (LAYERS + 1).min(5),
        (1, _) => COPIED = Some(LAYERS - 1),
        (2, _) => LAYERS = 1,
        (3, Some(layer)) if HAS_BUG || layer < LAYERS => return vec![1; LAYERS][layer],
        _ => {}
    }
    LAYERS
}
