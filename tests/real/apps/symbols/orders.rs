// A module with a variable of every kind.
enum Shape { Dot, Circle { radius: f32 }, Pair(i32, u8) }
struct Order { name: String, sizes: Vec<u32>, note: Option<&'static str> }

fn weigh(order: &Order, at: usize) -> u32 {
    let label = "héllo";
    let (some, none): (Option<i32>, Option<String>) = (Some(-3), None);
    let shapes = [Shape::Dot, Shape::Circle { radius: 1.5 }, Shape::Pair(1, 2)];
    let (part, wide) = (&order.sizes[1..], Some(9u128));
    let extra = label.len() + wide.is_some() as usize + *std::hint::black_box([&tax::RATE, &RATE])[0] as usize + shapes.len() + part.len() + some.is_some() as usize + none.is_some() as usize;
    order.sizes[at] + extra as u32
}

#[no_mangle]
pub extern "C" fn run(at: usize) -> u32 {
    let order = Order { name: "pears".to_string(), sizes: vec![10, 20, 30], note: Some("ripe") };
    weigh(&order, if at == 0 { 9 } else { at })
}

static RATE: u32 = 300;
mod tax { pub static RATE: u32 = 20; }
