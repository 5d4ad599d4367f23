import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.ir.errors import IRError
from backend.ir.limits import MAX_NESTING
from backend.ir.parser import parse, read_source
from backend.ir.printer import format_module
from backend.ir.tokens import Tokens
from backend.ir.traverse import count_ops, walk_module
from fuzz.strategies import programs
from tests.support import ROOT, seeded_case

SAMPLE = (ROOT / "corpus/seeds/history.ir").read_text("utf-8")


def shape(module):
    """Everything about a module but source positions."""

    def fields(node):
        names = {name for cls in type(node).__mro__ for name in getattr(cls, "__slots__", ())}
        plain = {name: getattr(node, name) for name in names - {"args", "blocks", "at"}}
        return type(node), len(node.args), list(map(len, node.blocks)), simple(plain)

    def simple(value):
        if isinstance(value, dict):
            return {key: simple(each) for key, each in value.items()}
        if isinstance(value, tuple):
            return [simple(each) for each in value]
        return getattr(value, "name", value)

    runs = [run._replace(at=None) for run in module.runs]
    data = [data._replace(at=None) for data in module.data.values()]
    signatures = [function.signature for function in module.functions.values()]
    return list(map(fields, walk_module(module))), runs, data, signatures


@given(programs(inputs=2))
def test_printing_round_trips(module):
    text = format_module(module)
    assert shape(parse(text)) == shape(module)
    assert format_module(parse(text)) == text


def test_any_name_round_trips():
    text = r"""
    data "a \"b\" \\ \n;": 4
    func "größe </script>"(loop: i8, var: i8) -> ptr {
      loop, var = var, loop
      return &"a \"b\" \\ \n;"
    }
    run "größe </script>"(1, 2) == &"a \"b\" \\ \n;" + 0
    """
    module = parse(text)
    assert list(module.data) == ['a "b" \\ \n;']
    assert shape(parse(format_module(module))) == shape(module)


@given(st.lists(st.binary(max_size=3) | st.sampled_from([bytes(63), bytes(64), bytes(9000)])))
def test_data_with_gaps_round_trips_in_little_text(pieces):
    image = b"".join(pieces)
    module = parse(f'data d: {len(image)} = "{image.hex()}"')
    text = format_module(module)
    assert parse(text).data["d"].initial == image
    assert "00" * 65 not in text


def test_order_and_layout_are_free():
    module = parse("""
    run f(1,
          2) == 3
    func f(a: i8, b: i8) -> i8
    {
      late = add.i8(
        a,
        let {
          var late: i8
          b = b
        } in b)
      if eq.i8(a, 0) { return 0 }
      else { return call g(late) }
    }
    func g(x: i8) -> i8 { return x }""")
    assert count_ops(module) == 8


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("  ", "\t").replace("\n", "  \n").encode(),
        lambda text: ("; déjà vu \u2028 here\n" + text.rstrip()).encode(),
    ],
    ids=["bom", "crlf", "cr", "tabs", "accents"],
)
def test_files_as_people_save_them(tmp_path, save):
    path = tmp_path / "saved.ir"
    path.write_bytes(save(SAMPLE))
    assert shape(parse(read_source(path))) == shape(parse(SAMPLE))


def test_bytes_that_are_not_utf8_are_located(tmp_path):
    path = tmp_path / "latin.ir"
    path.write_bytes(b"; fine\n; caf\xe9\n")
    with pytest.raises(IRError, match=r"latin.ir:2:6: this is not UTF-8"):
        read_source(path)


def test_an_error_shows_the_line_and_the_place():
    with pytest.raises(IRError) as caught:
        parse("func f(a: i8) -> i8 {\n  return ADD.i8(a, 1)\n}", "x.ir")
    assert str(caught.value).splitlines() == [
        "x.ir:2:10: unknown operator 'ADD.i8'; did you mean 'add.i8'?",
        "      return ADD.i8(a, 1)",
        "             ^",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func f() {", "1:10: this '{' is never closed"),
        ("func f() { }\n}", "2:1: this '}' closes nothing"),
        ('data "x: 4', "1:6: this string is never closed"),
        ('data x: 4 = "00" at 5', "1:13: offset 5 is outside data of 4 bytes"),
        ('data x: 4 = "0000", "00" at 1', "1:21: the piece before this one goes on to offset 2"),
        ('data x: 4 = "0000" at 3', "1:1: 5 bytes do not fit in 4"),
        ('data x: 0xffffffffffff = "00" at 0xfffffffffff', "1:1: a module may have 64 MiB"),
        ('data x: 4 = "abc"', "1:13: data is written as pairs"),
        ("data x: 4\nfunc x() { }", "2:6: 'x' is defined twice"),
        (r'func "\ud800"() { }', "half a surrogate pair"),
        ("fnuc f() { }", "did you mean 'func'"),
        ("func f(a: i33) { }", "1:11: unknown type 'i33'"),
        ("func f() { retrun }", "did you mean 'return'"),
        ("func f() { x = 1 }", "1:12: unknown variable 'x'"),
        ("func f(a: i8) { var a: i8 }", "1:21: variable 'a' is declared twice"),
        ("func f(a: i8) { a = 1 a = 2 }", "1:23: expected the end of the statement"),
        ("func f(a: i8) { a = 300 }", "1:21: 300 does not fit in i8"),
        ("func f() { exit h }", "1:17: unknown handler 'h'"),
        ("func f() { catch { } }", "expected 'with'"),
        ("func f() { }\nrun f(1)", "2:7: too many arguments"),
        ("func f() { }\nrun g()", "2:5: unknown function 'g'"),
    ],
)
def test_syntax_error(text, message):
    with pytest.raises(IRError) as caught:
        parse(text)
    assert message in str(caught.value)


def test_nesting_past_the_limit_is_refused():
    depth = MAX_NESTING + 1
    with pytest.raises(IRError, match="nested more than"):
        parse(f"func f(a: i8) {{ a = {'not.i8(' * depth}a{')' * depth} }}")


@given(st.integers(0, 20), st.data())
def test_damaged_text_gives_a_module_or_a_located_error(seed, data):
    tokens = Tokens(format_module(seeded_case(seed, 40, 1).module)).texts
    places = st.integers(0, len(tokens) - 1)
    for _ in range(data.draw(st.integers(1, 3))):
        tokens[data.draw(places)] = data.draw(st.sampled_from(tokens) | st.text(max_size=2))
    try:
        module = parse(" ".join(tokens))
    except IRError as error:
        assert error.at.line >= 1
    else:
        assert shape(parse(format_module(module))) == shape(module)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("é", "e\u0301", 2),
    ],
)
def test_text_is_read_as_a_file_is(save):
    text = '; café\nfunc "é b"(été: i8, योग: i8) -> i8 {\n  return été\n}\nrun "é b"(1, 2)\n'
    assert format_module(parse(save(text))) == format_module(parse(text))
    assert parse(save(text)).runs


def test_names_that_differ_only_in_their_escaped_accents_stay_apart():
    module = parse('func "e\\u0301"() { }\nfunc é() { }')
    assert list(parse(format_module(module)).functions) == ["e\u0301", "é"]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("return add(a, 1)", "add.i32"),
        ("return i32.add(a, 1)", "add.i32"),
        ("return ADD.I32(a, 1)", "add.i32"),
        ("var b: bool", "cc"),
        ("if True { }", "true"),
    ],
)
def test_suggestions(text, meant):
    with pytest.raises(IRError, match=f"did you mean '{meant}'"):
        parse(f"func f(a: i32) -> i32 {{ {text} }}")


def test_deep_brackets_are_refused_before_the_rest_is_read():
    with pytest.raises(IRError, match="nested more than"):
        parse("(" * 100_000 + ' "never closed')
