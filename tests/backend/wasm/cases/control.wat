(module
  ;; run collatz(27) == 111
  (func (export "collatz") (param $n i64) (result i32) (local $steps i32)
    (block $done
      (loop $again
        (br_if $done (i64.eq (local.get $n) (i64.const 1)))
        (local.set $n
          (if (result i64) (i64.eqz (i64.and (local.get $n) (i64.const 1)))
            (then (i64.shr_u (local.get $n) (i64.const 1)))
            (else (i64.add (i64.mul (local.get $n) (i64.const 3)) (i64.const 1)))))
        (local.set $steps (i32.add (local.get $steps) (i32.const 1)))
        (br $again)))
    (local.get $steps))

  ;; A loop's parameters change places at once.
  ;; run swaps(1) == 1, 2
  ;; run swaps(2) == 2, 1
  (func (export "swaps") (param $n i32) (result i32 i32) (local $a i32) (local $b i32)
    i32.const 2
    i32.const 1
    loop (param i32 i32) (result i32 i32)
      local.set $b
      local.set $a
      local.get $b
      local.get $a
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))
    end)

  ;; run table(0) == 111
  ;; run table(1) == 101
  ;; run table(2) == 1
  ;; run table(3) == 111
  ;; run table(-1) == 101
  (func (export "table") (param i32) (result i32)
    (i32.add (i32.const 100)
      (block (result i32)
        (i32.add (i32.const 10)
          (block (result i32) (br_table 0 1 2 0 1 (i32.const 1) (local.get 0)))))))

  ;; run no_else(5, 0) == 5
  ;; run no_else(5, 1) == 10
  (func (export "no_else") (param i32 i32) (result i32)
    local.get 0
    local.get 1
    if (param i32) (result i32)
      i32.const 2
      i32.mul
    end)

  ;; What follows a jump may have any type, and has blocks of its own.
  ;; run dead(1) == 3
  ;; run dead(0) traps unreachable
  (func (export "dead") (param i32) (result i32)
    (if (local.get 0)
      (then (return (i32.const 3)) (if (then (br 1)) (else (loop (br 0)))))
      (else unreachable f64.add drop))
    (block (result i32) (loop (br 0)) (i32.const 0))))
