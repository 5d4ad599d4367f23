import pytest

from backend.ir.builder import ModuleBuilder, op
from backend.ir.errors import IRError
from backend.ir.parser import parse
from backend.ir.printer import format_module
from backend.ir.types import F32, I8, I64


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
