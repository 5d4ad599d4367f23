import pytest

from backend.ir.builder import ModuleBuilder, op
from backend.ir.errors import IRError
from backend.ir.parser import parse
from backend.ir.printer import format_module
from backend.ir.types import F32, I8, I64, REF, V128


def test_the_builder_gives_what_the_text_does():
    module = ModuleBuilder()
    table = module.data("table", 8, b"\x01")
    pair = module.function("pair", {"x": F32}, [F32, I8])
    pair.ret(op("mul.f32", pair.params[0], 0.1), -1)

    f = module.function("f", {"a": I64}, [I64])
    (a,) = f.params
    slot = f.stack("slot", 8)
    x, n = f.var("x", F32, "nan:0x1"), f.var("n", I8)
    f.call(pair, x, into=[x, n])
    done = f.handler("done", code=I64)
    with f.catch(done), f.loop():
        with f.if_(op("eq.i64", a, 0)):
            f.exit(done, 7)
        with f.else_():
            f.assign(a, f(0))
    with f.handle(done) as (code,):
        f.store(I64, slot, code)
    f.switch(n)
    with f.case(1, -2):
        f.goto("out")
    with f.default():
        f.checkbound(I8, n, 9)
    f.label("out")
    f.ret(f.let(lambda: f.trap("early") or op("load.i64", table)))
    module.run(f, 0, traps="bounds")

    expected = """
    data table: 8 = "01"
    func pair(x: f32) -> f32, i8 { return mul.f32(x, 0.1), -1 }
    func f(a: i64) -> i64 {
      stack slot: 8
      var n: i8
      var x: f32 = nan:0x1
      x, n = call pair(x)
      catch {
        loop { if eq.i64(a, 0) { exit done(7) } else { a = call f(0) } }
      } with done(code: i64) { store.i64(&slot, code) }
      switch.i8 n { case 1, -2 { goto out } default { checkbound.i8(n, 9) } }
    out:
      return let { trap early } in load.i64(&table)
    }
    run f(0) traps bounds
    """
    assert format_module(module.build()) == format_module(parse(expected))


def test_mistakes_are_ir_errors():
    with pytest.raises(IRError, match="does not fit"):
        op("add.i8", 1, 256)
    with pytest.raises(IRError, match=r"did you mean 'add\.i8'"):
        op("addd.i8", 1, 2)
    module = ModuleBuilder()
    f = module.function("f", {"a": I8}, [I64])
    with pytest.raises(IRError, match="must follow its if"), f.else_():
        pass
    f.ret(f.params[0])
    with pytest.raises(IRError, match="needs i64 here"):
        module.build()


def test_the_builder_has_the_whole_language():
    module = ModuleBuilder()
    limit = module.const("limit", I64, 9)
    unary, log = module.sig("unary", [I64], [I64]), module.extern("log", [I64], [I64])
    f = module.function("f", {"a": I64, "v": V128}, [I64])
    a, v = f.params
    box = f.var("box", REF, op("alloc.ref", 0, 16))
    f.store(V128, box, 0, v, kind="initfield", region="boxes")
    f.note("text")
    with f.try_("e"), f.if_(op("gts.i64", a, limit), chance=0.25):
        f.raise_(unary(log.address, a), trace=False)
    with f.except_() as e:
        f.computed_goto(f.address_of("out"), ["out"])
    f.label("out")
    f.live(box)
    f.kill(v)
    f.tailcall(log, e)
    module.run(f, 10, 1 << 100, raises=1)

    expected = """
    const limit: i64 = 9
    sig unary(i64) -> i64
    extern log(i64) -> i64
    func f(a: i64, v: v128) -> i64 {
      var box: ref = alloc.ref(0, 16)
      initfield.v128[boxes](box, 0, v)
      note "text"
      try {
        if gts.i64(a, $limit) chance 0.25 { raise_notrace call unary[&log](a) }
      } except (e: i64) { goto *&out [out] }
    out:
      live box
      kill v
      tailcall log(e)
    }
    run f(10, 0x10000000000000000000000000) raises 1
    """
    assert format_module(module.build()) == format_module(parse(expected))


def test_a_variable_belongs_to_its_function():
    module = ModuleBuilder()
    f, g = module.function("f", {"a": I8}), module.function("g", {}, [I8])
    g.ret(f.params[0])
    with pytest.raises(IRError, match="another function's variable"):
        module.build()
