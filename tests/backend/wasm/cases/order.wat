;; An operand has the value of the time when it was pushed.
(module
  (memory 1 2)
  (global $g (mut i32) (i32.const 5))
  (data (i32.const 0) "\07")
  (func $change (result i32)
    (global.set $g (i32.const 50))
    (i32.store (i32.const 0) (i32.const 70))
    (i32.const 0))

  ;; run local(10) == 9
  (func (export "local") (param i32) (result i32)
    (i32.sub (local.get 0) (local.tee 0 (i32.const 1))))

  ;; run in_one_arm(10, 0) == 0
  ;; run in_one_arm(10, 1) == 9
  (func (export "in_one_arm") (param i32 i32) (result i32)
    local.get 0
    (if (local.get 1) (then (local.set 0 (i32.const 1))))
    local.get 0
    i32.sub)

  ;; run across_call() == 5, 7, 0, 50, 70
  (func (export "across_call") (result i32 i32 i32 i32 i32)
    (global.get $g) (i32.load (i32.const 0)) (call $change) (global.get $g) (i32.load (i32.const 0)))

  ;; run across_writes() == 5, 7, 1, 1
  (func (export "across_writes") (result i32 i32 i32 i32)
    (global.get $g) (global.set $g (i32.const 0))
    (i32.load (i32.const 0)) (i32.store (i32.const 0) (i32.const 0))
    (memory.size) (memory.grow (i32.const 1)))

  ;; A result that is dropped still traps, and in its turn.
  ;; run first_trap(0, -1) traps div_zero
  ;; run first_trap(1, -1) traps bounds
  ;; run first_trap(1, 0) returns
  (func (export "first_trap") (param i32 i32)
    (i32.div_u (i32.const 1) (local.get 0)) (i32.load (local.get 1)) drop drop))
