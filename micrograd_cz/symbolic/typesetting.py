"""From expression trees to boxes: precedence, parentheses and elision, once for all printers."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import batched, groupby

from .boxes import Box, Boxes, Penalty, Radical, Scripts, Stack, Table, Tagged, Token, is_table
from .elision import build_matrix, elide
from .expressions import (
    SQUARE_ROOT,
    Blank,
    Call,
    Chain,
    Derivative,
    Expression,
    Indicator,
    Line,
    Matrix,
    Negation,
    Number,
    Power,
    Product,
    Quantity,
    Quotient,
    Sum,
    Summation,
    Symbol,
    Transpose,
    iterate_nodes,
)
from .noise import RoundingNoise
from .style import Style

MAX_STACKED_NODES = 16  # a larger quotient is written with a slash, so that it can be broken


class Precedence(IntEnum):
    """How tightly an expression binds. An operand gets parentheses below the required level."""

    NEGATIVE = 0
    SUM = 1
    QUOTIENT = 2
    PRODUCT = 3
    POWER = 4
    ATOM = 5


type Typeset = tuple[list[Box], Precedence]

_ELLIPSIS = Token("name", "⋯")
_MINUS, _PARTIAL, _SLASH = Token("sign", "−"), Token("sign", "∂"), Token("sign", "/")


def typeset(content: Line | Expression, style: Style, is_stacked: bool = False) -> list[Box]:
    """Return the boxes of `content`. With `is_stacked`, fractions have a horizontal bar."""
    typesetter = _Typesetter(style, is_stacked)
    boxes: list[Box] = []
    for part in [content] if isinstance(content, Expression | str) else content:
        boxes += _split_prose(part) if isinstance(part, str) else typesetter.visit(part)[0]
    return boxes


def _split_prose(prose: str) -> list[Box]:
    """Return a token for each word, with the spaces before it."""
    tokens: list[Box] = []
    previous = ""
    for word in re.findall(r" *[^ ]+| +", prose):
        penalty = Penalty.CLAUSE if previous.endswith((",", ";")) else Penalty.WORD
        tokens.append(Token("prose", word, penalty if word.startswith(" ") else None))
        previous = word
    return tokens


@lru_cache(maxsize=4096)
def _typeset_script(text: str) -> Boxes:
    if not text or text.isdecimal():
        return [Token("number", text)] if text else []
    return [
        Token("number" if part.isdecimal() else "name" if part.isalpha() else "sign", part)
        for part in re.findall(r"\d+|\S", text)
    ]


class _Typesetter:
    def __init__(self, style: Style, is_stacked: bool) -> None:
        self._style, self._is_stacked = style, is_stacked

    def visit(self, node: Expression) -> Typeset:
        match node:
            case Quantity():
                boxes, precedence = self.visit(node.symbol)
                return [Tagged(boxes, node.key, node.role)], precedence
            case Number():
                return self._visit_number(node)
            case Symbol():
                return self._visit_symbol(node)
            case Product():
                return self._visit_product(node)
            case Derivative():
                return self._visit_derivative(node)
            case Sum(terms):
                return self._visit_sum(terms)
            case Call(arguments, name):
                return self._visit_call(name, arguments)
            case Negation((operand,)):
                return [
                    _MINUS,
                    *self._visit_operand(operand, Precedence.QUOTIENT),
                ], Precedence.NEGATIVE
            case Chain(operands, relations):
                boxes = self.visit(operands[0])[0]
                for relation, operand in zip(relations, operands[1:]):
                    boxes += [
                        Token("operator", relation, Penalty.RELATION),
                        *self.visit(operand)[0],
                    ]
                return boxes, Precedence.NEGATIVE
            case Quotient():
                return self._visit_quotient(node)
            case Power((base, exponent)):
                return self._add_superscript(
                    base, _Typesetter(self._style, False).visit(exponent)[0]
                )
            case Transpose((operand,)):
                return self._add_superscript(operand, [Token("name", "T")])
            case Indicator((a, b), comparison):
                boxes = [*self.visit(a)[0], Token("operator", comparison), *self.visit(b)[0]]
                return self._add_fences(boxes, "[]"), Precedence.ATOM
            case Summation((body,), index_set):
                sigma = Scripts(Token("sign", "Σ"), _typeset_script(index_set))
                body_boxes = self._visit_operand(body, Precedence.QUOTIENT)
                return [sigma, Token("separator", " "), *body_boxes], Precedence.QUOTIENT
            case Matrix():
                return self.visit(node.symbol) if node.symbol else self._visit_matrix(node)
            case Blank(length):
                return [Token("blank", "_" * length)], Precedence.ATOM
        raise TypeError(f"expected an expression; got {node!r:.60}")

    def _visit_operand(self, node: Expression, required: Precedence) -> list[Box]:
        boxes, precedence = self.visit(node)
        return boxes if precedence >= required else self._add_fences(boxes)

    def _add_fences(self, boxes: Sequence[Box], fences: str = "()") -> list[Box]:
        is_tall = self._is_stacked and any(map(_is_tall, boxes))
        opening, closing = (Token("tall_fence" if is_tall else "fence", text) for text in fences)
        return [opening, *map(_increase_penalty, boxes), closing]

    def _visit_symbol(self, symbol: Symbol) -> Typeset:
        box: Box = Token("name", symbol.name)
        if symbol.subscript or symbol.superscript:
            box = Scripts(
                box, _typeset_script(symbol.subscript), _typeset_script(symbol.superscript)
            )
        if symbol.is_compound:
            return [box], Precedence.NEGATIVE
        return [box], Precedence.POWER if symbol.superscript.isdecimal() else Precedence.ATOM

    def _visit_number(self, number: Number) -> Typeset:
        value = 0.0 if type(number.value) is RoundingNoise else number.value
        magnitude = abs(value)
        fraction = self._style.find_fraction(magnitude)
        boxes: list[Box]
        if fraction is not None and fraction.denominator > 1:
            above, below = (Token("number", str(n)) for n in fraction.as_integer_ratio())
            boxes = [Stack([above], [below], True)] if self._is_stacked else [above, _SLASH, below]
            precedence = Precedence.PRODUCT
        else:
            text = self._style.format_number(magnitude, number.digits)
            boxes, precedence = [Token("number", text)], Precedence.ATOM
            mantissa, _, exponent = text.partition("e")
            if exponent:
                precedence = Precedence.PRODUCT if self._is_stacked else Precedence.POWER
            if exponent and self._is_stacked:
                power = Scripts(
                    Token("number", "10"), (), _typeset_script(exponent.replace("-", "−"))
                )
                boxes = [Token("number", mantissa), Token("operator", "·"), power]
        if value < 0:
            boxes, precedence = [_MINUS, *boxes], Precedence.NEGATIVE
        if number.key is not None or number.role or number.is_result:
            boxes = [Tagged(boxes, number.key, number.role, number.is_result)]
        return boxes, precedence

    def _visit_sum(self, terms: Sequence[Expression]) -> Typeset:
        first, *others = elide(terms, self._style.max_terms)
        boxes: list[Box] = [_ELLIPSIS] if first is None else self.visit(first)[0]
        for term in others:
            sign = "+"
            if isinstance(term, Negation):
                sign, term = "−", term.operands[0]
            boxes.append(Token("operator", sign, Penalty.SUM))
            boxes += [_ELLIPSIS] if term is None else self._visit_operand(term, Precedence.QUOTIENT)
        return boxes, Precedence.SUM

    def _visit_product(self, product: Product) -> Typeset:
        first, *others = product.operands
        factors = [self._visit_operand(factor, Precedence.PRODUCT) for factor in others]
        is_negative = isinstance(first, Negation)
        boxes = (
            self.visit(first)[0] if is_negative else self._visit_operand(first, Precedence.PRODUCT)
        )
        if product.operator == "⊙" and isinstance(first, Product) and first.operator == "·":
            boxes = self._add_fences(boxes)
        if _is_half(first) and factors and _starts_with_fence(factors[0]):
            half = Stack([Token("number", "1")], [Token("number", "2")], True)
            boxes = [half if self._is_stacked else Token("number", "½"), *factors.pop(0)]
        for factor in factors:
            boxes += [Token("operator", product.operator, Penalty.PRODUCT), *factor]
        if is_negative:
            return boxes, Precedence.NEGATIVE
        return boxes, Precedence.PRODUCT if product.operator == "·" else Precedence.QUOTIENT

    def _visit_quotient(self, quotient: Quotient) -> Typeset:
        numerator, denominator = quotient.operands
        if isinstance(numerator, Negation):
            return self.visit(-Quotient((*numerator.operands, denominator)))
        if self._is_stacked and _can_be_stacked(quotient):
            return [Stack(self.visit(numerator)[0], self.visit(denominator)[0])], Precedence.PRODUCT
        is_product = isinstance(numerator, Product)
        return [
            *self._visit_operand(numerator, Precedence.PRODUCT if is_product else Precedence.POWER),
            Token("operator", "/", Penalty.PRODUCT),
            *self._visit_operand(denominator, Precedence.POWER),
        ], Precedence.QUOTIENT

    def _visit_derivative(self, derivative: Derivative) -> Typeset:
        function, *variables = derivative.operands
        order = _typeset_script(str(len(variables)))
        above: list[Box] = [Scripts(_PARTIAL, (), order) if len(variables) > 1 else _PARTIAL]
        above += self._visit_operand(function, Precedence.ATOM)
        below: list[Box] = []
        for variable, repeats in groupby(variables):
            below.append(_PARTIAL)
            if (power := len([*repeats])) > 1:
                below += self._add_superscript(variable, _typeset_script(str(power)))[0]
            else:
                below += self._visit_operand(variable, Precedence.ATOM)
        boxes = [Stack(above, below)] if self._is_stacked else [*above, _SLASH, *below]
        return [*boxes], Precedence.PRODUCT

    def _visit_call(self, name: Symbol, arguments: Sequence[Expression]) -> Typeset:
        boxes: list[Box] = []
        for argument in elide(arguments, self._style.max_terms):
            if boxes:
                mark = self._style.translate("steps.separator").strip()
                boxes += [Token("sign", mark), Token("separator", " ", Penalty.SUM)]
            boxes += [_ELLIPSIS] if argument is None else self.visit(argument)[0]
        if self._is_stacked and name == SQUARE_ROOT:
            return [Radical(boxes)], Precedence.POWER
        is_matrix = len(boxes) == 1 and isinstance(boxes[0], Table)  # it has its own brackets
        return [
            *self.visit(name)[0],
            *(boxes if is_matrix else self._add_fences(boxes)),
        ], Precedence.ATOM

    def _add_superscript(self, base: Expression, superscript: Boxes) -> Typeset:
        *boxes, last = self._visit_operand(base, Precedence.ATOM)
        if _has_superscript(last):
            *boxes, last = self._add_fences([*boxes, last])
        return [*boxes, Scripts(last, (), superscript)], Precedence.POWER

    def _visit_matrix(self, matrix: Matrix) -> Typeset:
        def get_entry(row: int, column: int) -> Expression:
            return matrix.operands[row * matrix.column_count + column]

        shown = build_matrix(matrix.shape, get_entry, None, self._style.max_terms is not None)
        cells = [self.visit(entry)[0] for entry in shown.operands]
        rows = list(batched(cells, shown.column_count, strict=True))
        return [Table(rows, matrix.full_shape or matrix.shape)], Precedence.ATOM


def _increase_penalty(box: Box) -> Box:
    if isinstance(box, Token) and box.break_penalty is not None:
        return Token(box.kind, box.text, box.break_penalty + Penalty.NESTED)
    return box


def _has_superscript(box: Box) -> bool:
    if isinstance(box, Tagged):
        return _has_superscript(box.boxes[-1])
    return isinstance(box, Scripts) and bool(box.superscript)


def _is_half(node: Expression) -> bool:
    return isinstance(node, Number) and node.value == 0.5 and node.key is None


def _starts_with_fence(boxes: Sequence[Box]) -> bool:
    is_fence = isinstance(boxes[0], Token) and boxes[0].kind in ("fence", "tall_fence")
    return is_fence and len(boxes) > 3  # 0.5 · (−3) keeps its dot


def _is_tall(box: Box) -> bool:
    if isinstance(box, Tagged):
        return any(map(_is_tall, box.boxes))
    return is_table(box) or (isinstance(box, Stack) and not box.is_small)


def _can_be_stacked(quotient: Quotient) -> bool:
    for count, node in enumerate(iterate_nodes(quotient)):
        if count >= MAX_STACKED_NODES or isinstance(node, Matrix):
            return False
    return True
