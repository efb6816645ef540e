"""A recursive-descent parser that turns a formula into a graph.

statement = [name "="] sum
sum       = product {("+" | "-") product}
product   = factor {("*" | "/") factor}
factor    = ("+" | "-") factor | atom ["^" factor]
atom      = number | name | "(" sum ")" | name ["^" atom] "(" sum {("," | ";") sum} ")"
"""

import math
import operator
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..engine import Constant, Value, apply, toposort
from ..functions import logsumexp, maximum, minimum
from ..ops import TABLE
from ..utils.formatting import truncate_text
from ..utils.numbers import parse_number
from .tokenizer import NAME_PATTERN, Lexeme, tokenize_formula

MAX_FORMULA_LENGTH = 4_000
MAX_NESTING_DEPTH = 50


class UndefinedVariableError(ValueError):
    """The formula uses a name that has no value."""


class _Function(NamedTuple):
    build_node: Callable[..., Value]
    min_arity: int = 1
    max_arity: float = 1


def _wrap_parameterized(method: Callable[..., Value]) -> _Function:
    def call_method(x: Value, *parameters: Value) -> Value:
        if not all(type(parameter) is Constant for parameter in parameters):
            raise ValueError(f"the second argument of {method.__name__} must be a constant")
        return method(x, *(parameter.data for parameter in parameters))

    return _Function(call_method, 1, 2)


_FUNCTIONS = {
    name: _Function(getattr(Value, name))
    for name, op in TABLE.items()
    if op.arity == 1 and op.parameter is None and name not in ("identity", "neg")
} | {
    "sigmoid": _wrap_parameterized(Value.sigmoid),
    "leaky_relu": _wrap_parameterized(Value.leaky_relu),
    "max": _Function(maximum, 2, 2),
    "min": _Function(minimum, 2, 2),
    "logsumexp": _Function(lambda *xs: logsumexp(xs), 1, math.inf),
}
_SYNONYMS = {"ln": "log", "σ": "sigmoid", "√": "sqrt", "maximum": "max", "minimum": "min"}
_PI_NAMES = ("pi", "π")
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def _find_function(name: str) -> _Function | None:
    key = name.lower() if name.isascii() else name  # Σ is not σ
    return _FUNCTIONS.get(_SYNONYMS.get(key, key))


def _apply_function(function: Callable[..., Value], *operands: Value) -> Value:
    """Return `function(*operands)`, folded into a Constant if each operand is one."""
    result = function(*operands)
    if not math.isfinite(result.data):
        raise OverflowError("an intermediate result of the formula is too large for a float")
    return Constant(result.data) if all(type(x) is Constant for x in operands) else result


def _compute_power(base: Value, exponent: Value) -> Value:
    return base ** (exponent.data if type(exponent) is Constant else exponent)


class _Parser:
    """Each `parse_` method consumes one rule of the grammar, and returns its Value."""

    def __init__(self, formula: str, variables: Mapping[str, Value]) -> None:
        if len(formula) > MAX_FORMULA_LENGTH:
            raise ValueError(
                f"a formula has at most {MAX_FORMULA_LENGTH:,} characters; got {len(formula):,}"
            )
        self.variables = dict(variables)
        self._tokens, self._index, self._depth = tokenize_formula(formula), 0, 0
        self._quoted_formula = repr(truncate_text(formula.strip(), 60))

    def _peek_token(self, offset: int = 0) -> Lexeme:
        return self._tokens[self._index + offset]

    def _consume_token(self) -> Lexeme:
        self._index += 1
        return self._peek_token(-1)

    def _accept_symbol(self, *symbols: str) -> str | None:
        return self._consume_token().text if self._peek_token().text in symbols else None

    def _expect_symbol(self, *symbols: str) -> None:
        """Consume the token that ends an expression. The empty string is the end of the formula."""
        if self._accept_symbol(*symbols) is not None:
            return
        left, token = self._peek_token(-1).text, self._peek_token()
        if token.kind in ("name", "number") or token.text == "(":
            cause = f"an operator is missing between {left} and {token.text}"
            if token.kind == "name" and left != ")":
                cause += f"; write {left}*{token.text}"
        elif token.text in ("", ")", ";", "\n"):
            cause = "the parentheses do not match"
        elif token.text == "=":
            cause = "only a name can stand before =, and a ; separates statements"
        else:
            cause = "a comma only separates a function's arguments, and a ; separates statements"
        raise ValueError(f"cannot parse {self._quoted_formula}: {cause}")

    def parse_statements(self) -> Iterator[tuple[str | None, Value]]:
        """Yield each statement's name and result."""
        while self._peek_token().kind != "end":
            if self._accept_symbol(";", "\n"):
                continue
            name = None
            if self._peek_token().kind == "name" and self._peek_token(1).text == "=":
                name, _ = self._consume_token().text, self._consume_token()
            result = self._parse_sum()
            if self._peek_token().kind != "end":
                self._expect_symbol(";", "\n")
            yield name, result

    def parse_expression(self) -> Value:
        result = self._parse_sum()
        self._expect_symbol("")
        return result

    def _parse_sum(self) -> Value:
        result = self._parse_product()
        while symbol := self._accept_symbol("+", "-"):
            result = _apply_function(_OPERATORS[symbol], result, self._parse_product())
        return result

    def _parse_product(self) -> Value:
        result = self._parse_factor()
        while symbol := self._accept_symbol("*", "/"):
            result = _apply_function(_OPERATORS[symbol], result, self._parse_factor())
        return result

    def _parse_factor(self) -> Value:
        if self._depth > MAX_NESTING_DEPTH:
            raise ValueError(
                f"a formula nests parentheses, signs and powers at most {MAX_NESTING_DEPTH} deep"
            )
        self._depth += 1
        if sign := self._accept_symbol("+", "-"):
            result = self._parse_factor()
            if sign == "-":
                result = _apply_function(operator.neg, result)
        elif (
            self._peek_token().text == "e"
            and self._peek_token(1).text == "^"
            and "e" not in self.variables
        ):
            self._index += 2
            result = _apply_function(Value.exp, self._parse_factor())
        else:
            result = self._parse_atom()
            if self._accept_symbol("^"):
                result = _apply_function(_compute_power, result, self._parse_factor())
        self._depth -= 1
        return result

    def _parse_atom(self) -> Value:
        kind, text = self._consume_token()
        if kind == "number":
            return Constant(parse_number(text).value)
        if kind == "name":
            return self._parse_name(text)
        if text == "(":
            result = self._parse_sum()
            self._expect_symbol(")")
            return result
        position = "at the end" if kind == "end" else f"before {text!r}"
        raise ValueError(f"cannot parse {self._quoted_formula}: an operand is missing {position}")

    def _parse_name(self, name: str) -> Value:
        is_call = self._peek_token().text == "("
        if name in self.variables:
            if is_call:
                raise ValueError(f"{name} is a variable, not a function; write {name}*(...)")
            return self.variables[name]
        if name in _PI_NAMES:
            return Constant(math.pi)
        if function := _find_function(name):
            return self._parse_call(name, function)
        if is_call:
            raise ValueError(f"unknown function {name}; expected ln, {', '.join(_FUNCTIONS)}")
        raise UndefinedVariableError(f"the variable {name} has no value; add one, as in {name}=1")

    def _parse_call(self, name: str, function: _Function) -> Value:
        exponent = self._parse_function_exponent(name) if self._accept_symbol("^") else None
        if not self._accept_symbol("("):
            raise ValueError(f"the function {name} needs parentheses; write {name}(x)")
        separator = self._find_argument_separator(name) if function.max_arity > 1 else ","
        arguments = [self._parse_sum()]
        while self._accept_symbol(separator):
            arguments.append(self._parse_sum())
        self._expect_symbol(")")
        if not function.min_arity <= len(arguments) <= function.max_arity:
            arity = " or ".join(map(str, sorted({function.min_arity, function.max_arity})))
            raise ValueError(f"{name} takes {arity} argument(s); got {len(arguments)}")
        result = _apply_function(function.build_node, *arguments)
        return result if exponent is None else _apply_function(_compute_power, result, exponent)

    def _parse_function_exponent(self, name: str) -> Value:
        """Parse the 2 of sin²(x). Textbooks write sin⁻¹ for the inverse function."""
        if self._peek_token().kind == "number" or self._peek_token().text == "(":
            exponent = self._parse_atom()
            if exponent.data > 0:
                return exponent
        raise ValueError(
            f"the exponent on {name} must be a positive number, since {name}⁻¹ may mean the "
            f"inverse function; write {name}(x)^-1 for the reciprocal"
        )

    def _find_argument_separator(self, name: str) -> str:
        """Return ";" if the call uses it, which frees the comma for decimals. Otherwise ","."""
        depth, outer_tokens = 0, []
        for token in self._tokens[self._index :]:
            depth += (token.text == "(") - (token.text == ")")
            if depth < 0:
                break
            if depth == 0:
                outer_tokens.append(token)
        if Lexeme("symbol", ";") in outer_tokens:
            return ";"
        for kind, text in outer_tokens:
            if kind == "number" and "," in text:
                raise ValueError(
                    f"{text} in {name}(...) is ambiguous: write {text.replace(',', '.')} for one "
                    f"number, or {text.replace(',', ', ')} with a space for two arguments"
                )
        return ","


def build_graph(formula: str, variables: Mapping[str, Value]) -> Value:
    """Return the result of the last statement. Earlier ones name intermediate results."""
    for label, variable in variables.items():
        variable.label = label
    parser = _Parser(formula, variables)
    name, result = None, None
    for next_name, value in parser.parse_statements():
        if result is not None and name is None:
            raise ValueError("each statement but the last needs a name, as in n = a*b; n^2")
        name, result = next_name, Value(value.data) if type(value) is Constant else value
        if name is not None:
            if name in parser.variables:
                raise ValueError(f"{name} is defined twice")
            if result.label:  # a second name for the same node
                result = apply(TABLE["identity"], (result,))
            result.label, parser.variables[name] = name, result
    if result is None:
        raise ValueError("the formula is empty")
    nodes = set(toposort(result))
    if unused_names := [label for label, node in parser.variables.items() if node not in nodes]:
        raise ValueError(f"the result does not use {', '.join(unused_names)}")
    return result


def find_variables(formula: str) -> list[str]:
    """Return the names that need a value, in the order of their first use.

    >>> find_variables("n = w*x + b; e^n + sin(pi*x)")
    ['w', 'x', 'b']
    """
    pairs = list(pairwise(tokenize_formula(formula)))
    defined_names = {lexeme.text for lexeme, following in pairs if following.text == "="}
    names = [
        name
        for (kind, name), following in pairs
        if kind == "name" and not _find_function(name) and (name, following.text) != ("e", "^")
    ]
    return [name for name in dict.fromkeys(names) if name not in {*defined_names, *_PI_NAMES}]


def parse_constant(text: str) -> float:
    """Parse a number, or a formula without variables: 0,5, 1 1/2, −pi/4."""
    try:
        return parse_number(text).value
    except ValueError as error:
        number_error = error
    try:
        return _Parser(text, {}).parse_expression().data
    except UndefinedVariableError:
        raise number_error from None


def parse_assignments(arguments: Sequence[str]) -> dict[str, float]:
    """Parse name=number pairs, however the shell has split them: ["w=1/2,", "x", "=", "2"]."""
    text = unicodedata.normalize("NFC", " ".join(arguments))
    prefix, *parts = re.split(rf"(?:^|[\s,;])\s*({NAME_PATTERN})\s*=", text)
    if prefix.strip():
        raise ValueError(
            f"expected name=number; got {truncate_text(prefix.strip(), 40)!r}. "
            "Quote a formula that contains spaces"
        )
    values = {}
    for name, number_text in zip(parts[::2], parts[1::2]):
        if name in values:
            raise ValueError(f"{name} is defined twice")
        try:
            values[name] = parse_constant(number_text.strip().rstrip(",;"))
        except ValueError as error:
            raise ValueError(f"invalid value of {name}: {error}") from None
    return values
