(module
  (rec
    (type $node (sub (struct (field $value (mut i32)) (field $next (ref null $node)))))
    (type $bytes (array (mut i8))))
  (tag $stop (param i32))
  (func $value (param $any anyref) (result i32)
    (struct.get $node $value
      (block $is_node (result (ref $node))
        (drop (br_on_cast $is_node anyref (ref $node) (local.get $any)))
        (throw $stop (i32.const 0)))))
  (func $spare (export "spare") (result i32)
    (array.len (array.new_fixed $bytes 2 (i32.const 1) (i32.const 2))))
  (func $run (export "run") (param $n i32) (result i32)
    (block $caught (result i32)
      (try_table (result i32) (catch $stop $caught)
        (call $value (struct.new $node (i32.add (local.get $n) (i32.const 6)) (ref.null none)))))))
