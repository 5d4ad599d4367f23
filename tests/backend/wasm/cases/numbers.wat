(module
  (memory 1 1)
  ;; run divide(-7, 2) == -3, -1
  ;; run divide(1, 0) traps div_zero
  ;; run divide(0x80000000, -1) traps overflow
  (func (export "divide") (param i32 i32) (result i32 i32)
    (i32.div_s (local.get 0) (local.get 1)) (i32.rem_s (local.get 0) (local.get 1)))

  ;; run truncate(-0.9) == 0
  ;; run truncate(-1) traps bad_conversion
  ;; run truncate(nan) traps bad_conversion
  (func (export "truncate") (param f64) (result i32) (i32.trunc_f64_u (local.get 0)))

  ;; run saturate(-1e30) == 0x80000000, 0
  ;; run saturate(nan) == 0, 0
  (func (export "saturate") (param f32) (result i32 i64)
    (i32.trunc_sat_f32_s (local.get 0)) (i64.trunc_sat_f32_u (local.get 0)))

  ;; run extend(0x180) == -128, 384
  (func (export "extend") (param i64) (result i64 i64)
    (i64.extend8_s (local.get 0)) (i64.extend16_s (local.get 0)))

  ;; run unordered(nan) == 1, 0, 1
  (func (export "unordered") (param f32) (result i32 i32 i32)
    (f32.ne (local.get 0) (local.get 0))
    (f32.ge (local.get 0) (f32.const 0))
    (i32.eqz (f32.lt (local.get 0) (f32.const 0))))

  ;; The bits of a computed NaN can be looked at, by whichever way it comes.
  (global $g (mut f32) (f32.const 0))
  (func $same (param f32) (result f32) (local.get 0))
  (func $root (param f32) (result f32) (f32.sqrt (local.get 0)))
  ;; run nan_bits(-1) == 0x7fc00000, 0xffc00000, 0x7fc00000, 0x7fc00000, 0x7fc00000, 0x7fc0, 2
  (func (export "nan_bits") (param f32) (result i32 i32 i32 i32 i32 i32 f32) (local f32)
    (i32.reinterpret_f32 (call $root (local.get 0)))
    (local.set 1 (f32.sqrt (local.get 0)))
    (i32.reinterpret_f32 (select (f32.neg (local.get 1)) (f32.const 0) (i32.const 1)))
    (i32.reinterpret_f32 (call $same (f32.sqrt (local.get 0))))
    (i32.reinterpret_f32 (block (result f32) (br 0 (f32.sqrt (local.get 0)))))
    (global.set $g (f32.sqrt (local.get 0)))
    (i32.reinterpret_f32 (global.get $g))
    (f32.store (i32.const 0) (f32.sqrt (local.get 0)))
    (i32.load16_u (i32.const 2))
    (f32.copysign (f32.const -2) (f32.sqrt (local.get 0))))

  ;; Any other keeps its own, in a local that may hold either.
  ;; run kept(nan:0x1234, 0) == 0x7f801234
  ;; run kept(nan:0x1234, 1) == 0x7fc00000
  (func (export "kept") (param f32 i32) (result i32)
    (if (local.get 1) (then (local.set 0 (f32.mul (local.get 0) (f32.const 1)))))
    (i32.reinterpret_f32 (local.get 0))))
