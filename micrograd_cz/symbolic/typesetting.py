"""From expression trees to boxes: precedence, parentheses and elision, once for all printers."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import batched, groupby, islice

from .boxes import Box, Boxes, Penalty, Radical, Scripts, Stack, Table, Tagged, Token, is_table
from .elision import ELLIPSIS, elide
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
from .noise import remove_noise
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

_DOT = Token("operator", "·")
_MINUS, _PARTIAL, _SLASH = Token("sign", "−"), Token("sign", "∂"), Token("sign", "/")


def typeset(content: Line | Expression, style: Style, is_stacked: bool = False) -> list[Box]:
    """Return the boxes of `content`. With `is_stacked`, fractions have a horizontal bar."""
    typesetter = _Typesetter(style, is_stacked)
    boxes: list[Box] = []
    for part in [content] if isinstance(content, Expression | str) else content:
        boxes += _split_prose(part) if isinstance(part, str) else typesetter.build(part)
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
    return [
        Token("number" if part.isdecimal() else "name" if part.isalpha() else "sign", part)
        for part in re.findall(r"\d+|\S", text)
    ]


class _Typesetter:
    def __init__(self, style: Style, is_stacked: bool) -> None:
        self._style, self._is_stacked = style, is_stacked

    def build(self, node: Expression, required: Precedence = Precedence.NEGATIVE) -> list[Box]:
        """Return the boxes of `node`, in parentheses if it binds less tightly than `required`."""
        boxes, precedence = self._visit(node)
        return boxes if precedence >= required else self._add_fences(boxes)

    def _visit(self, node: Expression) -> Typeset:
        match node:
            case Quantity():
                boxes, precedence = self._visit(node.symbol)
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
                return [_MINUS, *self.build(operand, Precedence.QUOTIENT)], Precedence.NEGATIVE
            case Chain(operands, relations):
                boxes = self.build(operands[0])
                for relation, operand in zip(relations, operands[1:]):
                    boxes += [Token("operator", relation, Penalty.RELATION), *self.build(operand)]
                return boxes, Precedence.NEGATIVE
            case Quotient():
                return self._visit_quotient(node)
            case Power((base, exponent)):
                return self._add_superscript(base, typeset(exponent, self._style))
            case Transpose((operand,)):
                return self._add_superscript(operand, [Token("name", "T")])
            case Indicator((a, b), comparison):
                boxes = [*self.build(a), Token("operator", comparison), *self.build(b)]
                return self._add_fences(boxes, "[]"), Precedence.ATOM
            case Summation((body,), index_set):
                sigma = Scripts(Token("sign", "Σ"), _typeset_script(index_set))
                body_boxes = self.build(body, Precedence.QUOTIENT)
                return [sigma, Token("separator", " "), *body_boxes], Precedence.QUOTIENT
            case Matrix(symbol=Expression() as symbol):
                return self._visit(symbol)
            case Matrix(entries, column_count):
                rows = list(batched(map(self.build, entries), column_count, strict=True))
                return [Table(rows, node.full_shape or node.shape)], Precedence.ATOM
            case Blank(length):
                return [Token("blank", "_" * length)], Precedence.ATOM
        raise TypeError(f"expected an expression; got {node!r:.60}")

    def _add_fences(self, boxes: Sequence[Box], fences: str = "()") -> list[Box]:
        is_tall = self._is_stacked and any(map(_is_tall, boxes))
        opening, closing = (Token("tall_fence" if is_tall else "fence", text) for text in fences)
        return [opening, *map(_increase_penalty, boxes), closing]

    def _visit_symbol(self, symbol: Symbol) -> Typeset:
        box: Box = Token("name", symbol.name)
        if symbol.subscript or symbol.superscript:
            box = Scripts(box, *map(_typeset_script, (symbol.subscript, symbol.superscript)))
        if symbol.is_compound:
            return [box], Precedence.NEGATIVE
        return [box], Precedence.POWER if symbol.superscript.isdecimal() else Precedence.ATOM

    def _visit_number(self, number: Number) -> Typeset:
        value = remove_noise(number.value)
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
            if exponent and self._is_stacked:
                power = _typeset_script(exponent.replace("-", "−"))
                boxes = [Token("number", mantissa), _DOT, Scripts(Token("number", "10"), (), power)]
                precedence = Precedence.PRODUCT
            elif exponent:
                precedence = Precedence.POWER
        if value < 0:
            boxes, precedence = [_MINUS, *boxes], Precedence.NEGATIVE
        if number.key is not None or number.role or number.is_result:
            boxes = [Tagged(boxes, number.key, number.role, number.is_result)]
        return boxes, precedence

    def _visit_sum(self, terms: Sequence[Expression]) -> Typeset:
        first, *others = (term or ELLIPSIS for term in elide(terms, self._style.max_terms))
        boxes = self.build(first)
        for term in others:
            sign, term = ("−", term.operands[0]) if isinstance(term, Negation) else ("+", term)
            boxes += [Token("operator", sign, Penalty.SUM), *self.build(term, Precedence.QUOTIENT)]
        return boxes, Precedence.SUM

    def _visit_product(self, product: Product) -> Typeset:
        first, *others = product.operands
        factors = [self.build(factor, Precedence.PRODUCT) for factor in others]
        is_negative = isinstance(first, Negation)
        boxes = self.build(first, Precedence.NEGATIVE if is_negative else Precedence.PRODUCT)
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
            return self._visit(-Quotient((*numerator.operands, denominator)))
        if self._is_stacked and _can_be_stacked(quotient):
            return [Stack(self.build(numerator), self.build(denominator))], Precedence.PRODUCT
        is_product = isinstance(numerator, Product)
        return [
            *self.build(numerator, Precedence.PRODUCT if is_product else Precedence.POWER),
            Token("operator", "/", Penalty.PRODUCT),
            *self.build(denominator, Precedence.POWER),
        ], Precedence.QUOTIENT

    def _visit_derivative(self, derivative: Derivative) -> Typeset:
        function, *variables = derivative.operands
        order = _typeset_script(str(len(variables)))
        above: list[Box] = [Scripts(_PARTIAL, (), order) if len(variables) > 1 else _PARTIAL]
        above += self.build(function, Precedence.ATOM)
        below: list[Box] = []
        for variable, repeats in groupby(variables):
            below.append(_PARTIAL)
            if (power := len([*repeats])) > 1:
                below += self._add_superscript(variable, _typeset_script(str(power)))[0]
            else:
                below += self.build(variable, Precedence.ATOM)
        boxes = [Stack(above, below)] if self._is_stacked else [*above, _SLASH, *below]
        return [*boxes], Precedence.PRODUCT

    def _visit_call(self, name: Symbol, arguments: Sequence[Expression]) -> Typeset:
        boxes: list[Box] = []
        for argument in elide(arguments, self._style.max_terms):
            if boxes:
                mark = self._style.translate("steps.separator").strip()
                boxes += [Token("sign", mark), Token("separator", " ", Penalty.SUM)]
            boxes += self.build(argument or ELLIPSIS)
        if self._is_stacked and name == SQUARE_ROOT:
            return [Radical(boxes)], Precedence.POWER
        is_matrix = len(boxes) == 1 and isinstance(boxes[0], Table)  # it has its own brackets
        return self.build(name) + (boxes if is_matrix else self._add_fences(boxes)), Precedence.ATOM

    def _add_superscript(self, base: Expression, superscript: Boxes) -> Typeset:
        *boxes, last = self.build(base, Precedence.ATOM)
        if _has_superscript(last):
            *boxes, last = self._add_fences([*boxes, last])
        return [*boxes, Scripts(last, (), superscript)], Precedence.POWER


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
    nodes = list(islice(iterate_nodes(quotient), MAX_STACKED_NODES + 1))
    return len(nodes) <= MAX_STACKED_NODES and not any(isinstance(x, Matrix) for x in nodes)
