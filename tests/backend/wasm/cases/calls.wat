(module
  (type $unary (func (param i32) (result i32)))
  (type $same (func (param i32) (result i32)))
  (import "env" "observe" (func $observe (param i32)))
  (table 7 funcref)
  (elem (i32.const 0) $double $double $observe $count_down)
  (elem (i32.const 1) $negate)
  (elem (i32.const 5) $double)
  (global $started (mut i32) (i32.const 40))
  (global $step i32 (i32.const 2))
  (func $start (global.set $started (i32.add (global.get $started) (global.get $step))))
  (start $start)

  (func $double (type $unary) (i32.shl (local.get 0) (i32.const 1)))
  (func $negate (type $same) (i32.sub (i32.const 0) (local.get 0)))
  (func $count_down (export "count_down") (type $unary)
    (if (result i32) (local.get 0)
      (then
        (i32.add (i32.const 1)
          (call_indirect (type $unary) (i32.sub (local.get 0) (i32.const 1)) (i32.const 3))))
      (else (i32.const 0))))

  ;; run count_down(15000) == 15000
  ;; run count_down(-1) traps stack_overflow
  ;; run indirect(0) == 42
  ;; run indirect(1) == -21
  ;; run indirect(2) traps bounds
  ;; run indirect(3) == 21
  ;; run indirect(4) traps bounds
  ;; run indirect(5) == 42
  ;; run indirect(7) traps bounds
  ;; run indirect(-1) traps bounds
  (func (export "indirect") (param i32) (result i32)
    (call_indirect (type $unary) (i32.const 21) (local.get 0)))

  ;; run imported(2) returns
  ;; run imported(0) traps bounds
  (func (export "imported") (param i32) (call_indirect (param i32) (i32.const 9) (local.get 0)))

  ;; run started() == 42
  (func (export "started") (result i32) (global.get $started)))
