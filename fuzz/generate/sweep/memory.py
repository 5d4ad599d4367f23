"""Tiles that work on memory in place, as the forms with a memory operand do."""

from backend.ir import tree
from backend.ir.meaning import OVERFLOW
from backend.ir.module import Data, Function, Module, Run
from backend.ir.operators import OPS, Op
from backend.ir.tree import Const, Expr, Stmt, Var
from backend.ir.types import CC, I64, PTR, Type
from fuzz.generate.choices import Choices
from fuzz.generate.inputs import NO_ROOM, distinct_inputs
from fuzz.generate.sweep.operators import computing_ops
from fuzz.generate.values import interesting


def in_place(type: Type, choices: Choices, inputs: int) -> Module:
    """`*p = *p OP y` and `*q = y OP *p`, where y is a variable, a small constant or a large one."""
    serial, y = Var("serial", I64), Var("y", type)
    binary = [op for op in computing_ops() if op.params == (type, type)]
    ops = [op for op in binary if op.result in (type, CC) and not op.traps]
    contents = bytearray()
    body: list[Stmt] = []

    def cell(of: Type, bits: int | None = None) -> Expr:
        """In a variable, so that a load and a store share one value without any pass's help."""
        pointer, place = Var(f"p{len(contents)}", PTR), Const(I64, len(contents))
        bits = interesting(choices, of) if bits is None else bits
        contents.extend(bits.to_bytes(of.size, "little"))
        address = tree.Apply(OPS["offset.ptr"], [tree.AddressOf("cells"), place])
        body.append(tree.Assign([pointer], [address]))
        return pointer

    def store(op: Op, place: Expr, operands: list[Expr]) -> None:
        value: Expr = tree.Apply(op, operands)
        if op.result is CC:
            value = tree.Apply(OPS["zx.i8.cc"], [value])
        body.append(tree.Store(tree.STORE, value.type, [place, value]))

    def load(place: Expr) -> Expr:
        return tree.Apply(OPS[f"load.{type}"], [place])

    small, large = choices.between(2, 100), choices.bits(min(type.bits, 32) - 1)
    for op in ops:
        for other in y, Const(type, small), Const(type, large):
            place = cell(type)
            store(op, place, [load(place), other])
        store(op, cell(type), [y, load(cell(type))])
    for op in binary:
        if op.traps == (OVERFLOW,):
            # Small numbers, since a trap would hide the rest.
            little = tree.Apply(OPS[f"and.{type}"], [y, Const(type, 7)])
            store(op, cell(type), [little, load(cell(type, choices.below(16)))])

    main = Function("main", (serial, y), (), tuple(body))
    arguments = distinct_inputs(choices, [I64, type], {type: [small, large]}, NO_ROOM, inputs)
    runs = tuple(Run(main.name, each) for each in arguments)
    return Module({"cells": Data("cells", len(contents), bytes(contents))}, {main.name: main}, runs)
