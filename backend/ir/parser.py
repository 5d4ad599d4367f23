"""From text to a checked module."""

import io
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from backend.ir.checker import check_module, too_much_data
from backend.ir.errors import IRError, Position, count_error, unknown
from backend.ir.floats import ANY_NAN
from backend.ir.limits import MAX_DATA_BYTES, MAX_FILE_BYTES, deep_recursion, without_collection
from backend.ir.module import (
    ANY_ADDRESS,
    ANY_REF,
    Address,
    Constant,
    Data,
    Datum,
    Declaration,
    Expectation,
    Function,
    LabelName,
    Module,
    Raises,
    Returns,
    Run,
    Symbol,
    Traps,
)
from backend.ir.parse_atoms import read_declaration, read_literal, read_size, read_type
from backend.ir.parse_statements import StatementParser
from backend.ir.tokens import FILE_END, LINE_END, Tokens, is_identifier
from backend.ir.types import I64, PTR, REF, Signature, Type

_DEFINITIONS = ("data", "const", "sig", "extern", "func", "run")


def read_source(path: Path) -> str:
    """The text of an IR file, which is UTF-8 with any line ends and an optional byte-order mark."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            error = IRError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        else:
            return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as problem:
        lines = problem.object[: problem.start].split(b"\n")
        at = Position(len(lines), len(lines[-1]) + 1)
        error = IRError("this is not UTF-8 text; save the file as UTF-8", at)
    except OSError as problem:
        error = IRError(f"cannot read the file: {problem.strerror}")
    raise error.locate(str(path), "")


@deep_recursion()
@without_collection()
def parse(text: str, path: str = "<text>") -> Module:
    """Parse and type-check a module. Raises `IRError`."""
    lines = io.StringIO(text.removeprefix("\ufeff"), newline=None).read()
    text = unicodedata.normalize("NFC", lines)
    try:
        module = _read_module(Tokens(text))
        check_module(module)
    except IRError as error:
        raise error.locate(path, text) from None
    return module


def parse_run(module: Module, function: str, args: Sequence[str]) -> Run:
    """A run whose arguments are given one by one, as on a command line."""
    if function not in module.functions:
        function = unicodedata.normalize("NFC", function)
    if function not in module.functions:
        raise IRError(unknown("function", function, module.functions))
    params = module.functions[function].params
    if len(args) != len(params):
        raise count_error(repr(function), len(params), len(args))
    values = []
    for text, param in zip(args, params, strict=True):
        try:
            tokens = Tokens(text)
            values.append(_read_datum(tokens, param.type))
            _end_line(tokens)
        except IRError as error:
            raise IRError(f"argument {param.name!r}: {error.cause}") from None
    run = Run(function, tuple(values))
    check_module(module._replace(runs=(run,)))
    return run


def _read_module(tokens: Tokens) -> Module:
    """Definitions come in any order, so bodies and runs wait until every header is known."""
    data: dict[str, Data] = {}
    headers: dict[str, Function] = {}
    externs: dict[str, Declaration] = {}
    sigs: dict[str, Declaration] = {}
    constants: dict[str, Constant] = {}
    names: set[str] = set()
    body_starts: list[int] = []
    run_starts: list[int] = []
    data_room = MAX_DATA_BYTES

    def new_name() -> str:
        at = tokens.at
        name = tokens.name("a name")
        if name in names:
            raise IRError(f"{name!r} is defined twice", at)
        names.add(name)
        return name

    tokens.skip_line_ends()
    while tokens.peek() != FILE_END:
        at = tokens.at
        if tokens.accept("data"):
            name = new_name()
            data[name] = _read_data(tokens, name, at, data_room)
            data_room -= data[name].size
        elif tokens.accept("func"):
            name = new_name()
            headers[name] = _read_header(tokens, name, at)
            body_starts.append(tokens.skip_braces())
        elif tokens.peek() in ("extern", "sig"):
            table = externs if tokens.take() == "extern" else sigs
            name = new_name()
            table[name] = Declaration(name, _read_signature(tokens), at)
        elif tokens.accept("const"):
            name = new_name()
            constants[name] = _read_constant(tokens, name, at)
        elif tokens.peek() == "run":
            run_starts.append(tokens.index)
            tokens.index = tokens.texts.index(LINE_END, tokens.index)
        elif is_identifier(tokens.peek()):
            raise IRError(unknown("definition", tokens.peek(), _DEFINITIONS), at)
        else:
            raise tokens.expected(f"one of {', '.join(_DEFINITIONS)}")
        tokens.skip_line_ends()

    outline = Module(data, headers, (), externs, sigs, constants)
    functions = {}
    for tokens.index, header in zip(body_starts, headers.values(), strict=True):
        functions[header.name] = StatementParser(tokens, header, outline).parse()
    runs = []
    for tokens.index in run_starts:
        runs.append(_read_run(tokens, functions))
    return outline._replace(functions=functions, runs=tuple(runs))


def _end_line(tokens: Tokens) -> None:
    if not tokens.accept(LINE_END):
        raise tokens.expected("the end of the line")


def _read_data(tokens: Tokens, name: str, at: Position, room: int) -> Data:
    """`room` is what the module's earlier data has left, which bounds what is allocated here."""
    size = read_size(tokens)
    initial = bytearray()

    def read_piece() -> None:
        piece_at = tokens.at
        try:
            contents = bytes.fromhex(tokens.string("a string of hex digits"))
        except ValueError:
            raise IRError("data is written as pairs of hex digits", piece_at) from None
        start = read_literal(tokens, I64) if tokens.accept("at") else len(initial)
        if start < len(initial):
            raise IRError(f"the piece before this one goes on to offset {len(initial)}", piece_at)
        if start > size:
            raise IRError(f"offset {start} is outside data of {size} bytes", piece_at)
        if start > max(room, len(initial)):
            raise too_much_data(at)
        initial.extend(bytes(start - len(initial)))
        initial.extend(contents)

    if tokens.accept("="):
        tokens.separated(read_piece)
    _end_line(tokens)
    return Data(name, size, bytes(initial), at)


def _read_header(tokens: Tokens, name: str, at: Position) -> Function:
    params = tokens.parenthesized(lambda: read_declaration(tokens))
    header = Function(name, tuple(params), _read_results(tokens), (), at=at)
    if not tokens.accept("for"):
        return header
    if tokens.peek() not in ("size", "speed"):
        raise tokens.expected("'size' or 'speed'")
    return header._replace(for_size=tokens.take() == "size")


def _read_results(tokens: Tokens) -> tuple[Type, ...]:
    return tuple(tokens.separated(lambda: read_type(tokens))) if tokens.accept("->") else ()


def _read_signature(tokens: Tokens) -> Signature:
    def parameter() -> Type:
        """A name is allowed, as in a C prototype, and means nothing."""
        return read_declaration(tokens).type if tokens.peek(1) == ":" else read_type(tokens)

    signature = Signature(tuple(tokens.parenthesized(parameter)), _read_results(tokens))
    _end_line(tokens)
    return signature


def _read_constant(tokens: Tokens, name: str, at: Position) -> Constant:
    tokens.expect(":")
    type = read_type(tokens)
    tokens.expect("=")
    constant = Constant(name, type, read_literal(tokens, type), at)
    _end_line(tokens)
    return constant


def _read_run(tokens: Tokens, functions: Mapping[str, Function]) -> Run:
    at = tokens.at
    tokens.expect("run")
    name_at = tokens.at
    name = tokens.name("a function's name")
    if name not in functions:
        raise IRError(unknown("function", name, functions), name_at)
    signature = functions[name].signature

    def typed_as(types: Sequence[Type], what: str) -> Callable[[], Datum]:
        remaining = iter(types)

        def read() -> Datum:
            type = next(remaining, None)
            if type is None:
                raise IRError(f"too many {what}: {name!r} has {len(types)}", tokens.at)
            return _read_datum(tokens, type)

        return read

    args = tokens.parenthesized(typed_as(signature.params, "arguments"))
    expected: Expectation | None = None
    if tokens.accept("=="):
        expected = Returns(tuple(tokens.separated(typed_as(signature.results, "results"))))
    elif tokens.accept("returns"):
        expected = Returns(())
    elif tokens.accept("traps"):
        expected = Traps(tokens.identifier("a kind of trap"))
    elif tokens.accept("raises"):
        expected = Raises(read_literal(tokens, I64))
    elif tokens.peek() != LINE_END:
        raise tokens.expected("'==', 'returns', 'traps', 'raises' or the end of the line")
    _end_line(tokens)
    return Run(name, tuple(args), expected, at)


def _read_datum(tokens: Tokens, type: Type) -> Datum:
    if type.is_float and tokens.accept("anynan"):
        return ANY_NAN
    if type is REF and tokens.accept("anyref"):
        return ANY_REF
    if type is not PTR:
        return read_literal(tokens, type)
    if tokens.accept("anyptr"):
        return ANY_ADDRESS
    if tokens.accept("&"):
        name = tokens.name("the name of data or a function")
        symbol: Symbol = (
            LabelName(name, tokens.identifier("a label")) if tokens.accept(":") else name
        )
        return Address(symbol, _read_displacement(tokens))
    return read_literal(tokens, type) + _read_displacement(tokens)


def _read_displacement(tokens: Tokens) -> int:
    if tokens.accept("-"):
        return -read_literal(tokens, I64) & I64.mask
    if tokens.accept("+") or tokens.peek().startswith(("+", "-")):
        return read_literal(tokens, I64)
    return 0
