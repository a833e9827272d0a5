// The last few pixels of a canvas, which no tile covers.
#[no_mangle]
pub extern "C" fn point(x: usize, y: usize) -> u32 {
    let tiles = vec![vec![1; 9]; 5];
    let column = if HAS_BUG { x / 32 } else { (x / 32).min(8) };
    tiles[(y / 32).min(4)][column]
}
