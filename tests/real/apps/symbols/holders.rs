// Values that the standard library holds behind a count or in a cell.
use std::{cell::RefCell, rc::Rc, sync::Arc};

struct Ship { fuel: u32, escort: Option<Rc<RefCell<Ship>>> }

#[no_mangle]
pub extern "C" fn run() -> u32 {
    let lead = Rc::new(RefCell::new(Ship { fuel: 7, escort: None }));
    lead.borrow_mut().escort = Some(lead.clone());
    let (crew, name) = (Arc::new(vec![1u32, 2]), Rc::<str>::from("Ark"));
    let fuel = lead.borrow().fuel;
    fuel + crew[1] + name.len() as u32
}
