(module
  (memory 1 3)
  ;; run grow(0, 65532) == 1, 1, 0
  ;; run grow(0, 65533) traps bounds
  ;; run grow(2, 196604) == 1, 3, 0
  ;; run grow(2, 196605) traps bounds
  ;; run grow(3, 0) == -1, 1, 0
  ;; run grow(-1, 65536) traps bounds
  (func (export "grow") (param i32 i32) (result i32 i32 i32)
    (memory.grow (local.get 0)) (memory.size) (i32.load (local.get 1)))

  ;; run fill(0, 65536, 0) returns
  ;; run fill(0, 65536, 1) traps bounds
  ;; run fill(1, 65530, 100) returns
  ;; run fill(1, 2, -1) traps bounds
  (func (export "fill") (param i32 i32 i32)
    (drop (memory.grow (local.get 0)))
    (memory.fill (local.get 1) (i32.const 0x1ab) (local.get 2)))

  ;; run copy(65535, 0, 1) returns
  ;; run copy(65535, 0, 2) traps bounds
  ;; run copy(0, 65535, 2) traps bounds
  ;; run copy(65537, 0, 0) traps bounds
  (func (export "copy") (param i32 i32 i32)
    (memory.copy (local.get 0) (local.get 1) (local.get 2))))
