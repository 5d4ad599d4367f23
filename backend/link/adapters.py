"""Between System V and an array of words, which is all that Python has to fill or to read.

The adapters are themselves IR, so they pass every type and any number of values.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from backend.ir.builder import FunctionBuilder, ModuleBuilder, op
from backend.ir.module import Module
from backend.ir.tree import Expr
from backend.ir.types import CC, I8, PTR, REF, Signature, Type

ADAPTER, TARGET, ABORT = "adapter", "target", "abort"


def _plain(types: Sequence[Type]) -> list[Type]:
    return [{CC: I8, REF: PTR}.get(type, type) for type in types]


def word_count(signature: Signature) -> int:
    """Arguments and results use the same words in turn."""
    return max(1, *(sum(type.words for type in types) for types in signature))


def _places(words: Expr, types: Sequence[Type]) -> Iterator[Expr]:
    for offset in accumulate([8 * type.words for type in types], initial=0):
        yield op("offset.ptr", words, offset)


def _loads(words: Expr, types: Sequence[Type]) -> list[Expr]:
    places = zip(types, _places(words, types), strict=False)
    return [op(f"load.{type}", place) for type, place in places]


def _store_all(function: FunctionBuilder, words: Expr, values: Sequence[Expr]) -> None:
    for value, place in zip(values, _places(words, [each.type for each in values]), strict=False):
        function.store(value.type, place, value)


def entry_adapter(signature: Signature) -> Module:
    """`adapter(words)` calls `target`."""
    params, results = map(_plain, signature)
    module = ModuleBuilder()
    adapter = module.function(ADAPTER, {"words": PTR})
    (words,) = adapter.params
    returned = [adapter.var(f"r{index}", type) for index, type in enumerate(results)]
    adapter.call(module.extern(TARGET, params, results), *_loads(words, params), into=returned)
    _store_all(adapter, words, returned)
    return module.build()


def callback_adapter(signature: Signature) -> Module:
    """`adapter` calls `target(words)`, and leaves by way of `abort` unless that succeeds.

    Success is one more word, which `target` sets last. Its own result could not say so, since
    ctypes makes one up when a signal handler raises at the start or the end of a callback.
    """
    params, results = map(_plain, signature)
    module = ModuleBuilder()
    adapter = module.function(ADAPTER, {f"p{at}": type for at, type in enumerate(params)}, results)
    success_at = 8 * word_count(signature)
    words = adapter.stack("words", success_at + 8)
    _store_all(adapter, words, adapter.params)
    adapter.call(module.extern(TARGET, [PTR]), words)
    with adapter.if_(op("eq.i8", op("load.i8", op("offset.ptr", words, success_at)), 0)):
        adapter.tailcall(module.extern(ABORT, [], results))
    adapter.ret(*_loads(words, results))
    return module.build()
