(module
  (memory 1)
  (data (i32.const 4) "\01\02\03\84")
  (data (i32.const 5) "\ff")
  (data (i32.const 65535) "\2a")
  (data (i32.const 65536) "")

  ;; run load(0) == 0x8403ff01
  ;; run load(65528) == 0x2a000000
  ;; run load(65529) traps bounds
  ;; run load(-4) traps bounds
  (func (export "load") (param i32) (result i32) (i32.load offset=4 (local.get 0)))

  ;; run narrow(7) == -124, 132
  (func (export "narrow") (param i32) (result i64 i32)
    (i64.load8_s (local.get 0)) (i32.load8_u (local.get 0)))

  ;; run far(0) traps bounds
  ;; run far(1) traps bounds
  (func (export "far") (param i32) (i32.store8 offset=0xffffffff (local.get 0) (i32.const 1)))

  ;; run last() == 42
  ;; run past() traps bounds
  (func (export "last") (result i32) (i32.load8_u offset=1 (i32.const 65534)))
  (func (export "past") (result i32) (i32.load16_u offset=1 (i32.const 65534)))

  ;; run size() == 1
  (func (export "size") (result i32) memory.size))
