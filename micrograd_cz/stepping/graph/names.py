"""The symbols of the nodes of a graph, and their formulas."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import count, filterfalse, islice
from string import digits

from ...derivatives.foreign import get_original
from ...engine import Value
from ...ops import LOSS_TERMS
from ...protocols.node import is_foreign_node
from ...symbolic.expressions import Expression, ExpressionLike, Number, Symbol, make_chain
from ...symbolic.labels import parse_label
from ...symbolic.namespace import ExpressionNamespace
from ...symbolic.text import to_text
from ...utils.formatting import SUBSCRIPTS
from ..formulas import build_formula, build_rules

type OperandGetter = Callable[[Value], Expression]

MAX_LISTED_NAMES = 6  # in an error message


class NodeNames:
    """A node's label; otherwise u₁, u₂, … for a computed node, and v₁, v₂, … for a leaf.

    `nodes` lists the graph with its root last. A label that is used again gets ⁽²⁾, ⁽³⁾, …

    >>> from micrograd_cz.engine import toposort
    >>> root = (2 * Value(1, label="x")).tanh()
    >>> to_text(NodeNames(toposort(root)).get_definition(root))
    'y = tanh(u₁)'
    """

    def __init__(self, nodes: Sequence[Value]) -> None:
        self._nodes, self._root = nodes, nodes[-1]
        # Only numbers are stored, since a large graph is seldom printed in full.
        self._labels = {node: str(node.label) for node in nodes if node.label}
        unlabeled_nodes = [node for node in nodes if not node.label and not node.is_constant]
        self._numbers = dict(zip([node for node in unlabeled_nodes if node.op], count(1)))
        self._numbers.update(zip([node for node in unlabeled_nodes if not node.op], count(1)))
        use_counts: Counter[str] = Counter()
        for node, label in self._labels.items():
            use_counts[label] = self._numbers[node] = use_counts[label] + 1
        used_letters = {label.rstrip(f"{SUBSCRIPTS}{digits}_") for label in use_counts}
        self._root_letter, self._interior_letter, self._leaf_letter = (
            next((letter for letter in letters if letter not in used_letters), letters[0] + "′")
            for letters in ("yLEf", "ustq", "vpcr")
        )

    def __getitem__(self, node: Value) -> Expression:
        if node in self._labels:
            return _number_symbol(parse_label(self._labels[node]), self._numbers[node])
        if node is self._root:
            return Symbol(self._root_letter)
        letter = self._interior_letter if node.op else self._leaf_letter
        return Symbol(letter, str(self._numbers[node]))

    def get_text(self, node: Value) -> str:
        return to_text(self.get_operand(node))

    def find_node(self, node: Value | str, parameter: str) -> Value:
        """Return the node of the graph that is `node`, or has it as its label or printed name."""
        if isinstance(node, str):
            matches = [each for each, label in self._labels.items() if label == node]
            matches = matches or self._find_printed_name(node)
        elif isinstance(node, Value) or is_foreign_node(node):
            matches = [each for each in self._nodes if each is node or get_original(each) is node]
        else:
            raise TypeError(f"{parameter} must be a node or its label; got {node!r:.60}")
        if not matches:
            examples = islice(filterfalse(self.is_literal, self._nodes), MAX_LISTED_NAMES)
            raise ValueError(
                f"{node!r:.60} is not a node of this graph; {parameter} takes a node, or a name "
                f"such as {', '.join(map(self.get_text, examples))}"
            )
        if len(matches) > 1:
            raise ValueError(
                f"{parameter}: {len(matches)} nodes have the label {node!r}; pass the node"
            )
        if self.is_literal(matches[0]):
            raise ValueError(f"{parameter} must not be a constant; got {node!r}")
        return matches[0]

    def _find_printed_name(self, name: str) -> list[Value]:
        """Scripts may be typed as plain characters: "u1" is u₁."""
        normalize = partial(unicodedata.normalize, "NFKC")
        nodes = filterfalse(self.is_literal, self._nodes)
        matches = (node for node in nodes if normalize(self.get_text(node)) == normalize(name))
        return list(islice(matches, 1))

    def is_literal(self, node: Value) -> bool:
        """Return whether `node` is printed as its number, like the 2 in 2 · x."""
        return node.is_constant and node not in self._labels and node is not self._root

    def get_operand(self, node: Value) -> Expression:
        return Number(node.data) if self.is_literal(node) else self[node]

    def get_formula(self, node: Value, get_operand: OperandGetter | None = None) -> Expression:
        """Return a computed node in terms of its inputs, each written as `get_operand` says."""
        assert node.op is not None
        return build_formula(node.op, self._get_operands(node, get_operand or self.get_operand))

    def get_definition(self, node: Value) -> Expression:
        """Return u = a · b, or only the symbol of a leaf."""
        return self.define_node(node, self.get_formula(node)) if node.op else self.get_operand(node)

    def define_node(self, node: Value, formula: Expression) -> Expression:
        """Return name = `formula`, or only the name if it is a formula itself, like "x1*w1"."""
        label = str(node.label).replace(" ", "")
        operands = [str(x.label).replace(" ", "") for x in node.inputs if not self.is_literal(x)]
        is_formula = any(mark in label for mark in "+-−*·/^(") and all(operands)
        is_formula &= all(operand in label for operand in operands)
        return self[node] if is_formula else make_chain(self[node], formula)

    def get_rules(self, node: Value, get_operand: OperandGetter) -> Sequence[Expression | None]:
        """Return ∂node/∂input for each input, or None for a user's operation."""
        assert node.op is not None
        outputs = self._softmax_outputs.get(node.inputs, {}) if node.op.name == "softmax" else {}
        xp = _NamedSoftmax({j: get_operand(output) for j, output in outputs.items()})
        return build_rules(node.op, get_operand(node), self._get_operands(node, get_operand), xp)

    def _get_operands(self, node: Value, get_operand: OperandGetter) -> list[ExpressionLike]:
        operands: list[ExpressionLike] = [*map(get_operand, node.inputs)]
        if node.op is not None and node.op.name in LOSS_TERMS:
            # A plain 0 or 1 is folded, so that a one-hot target leaves only −ln(y).
            for slot in range(len(operands) // 2, len(operands)):
                if self.is_literal(target := node.inputs[slot]):
                    operands[slot] = target.data
        return operands

    @cached_property
    def _softmax_outputs(self) -> dict[tuple[Value, ...], dict[int, Value]]:
        """The softmax nodes of the graph, by their logits and the index of their output."""
        outputs: dict[tuple[Value, ...], dict[int, Value]] = {}
        for node in self._nodes:
            if node.op and node.op.name == "softmax" and node.op.parameter is not None:
                outputs.setdefault(node.inputs, {})[int(node.op.parameter)] = node
        return outputs


class _NamedSoftmax(ExpressionNamespace):
    """Writes an output of softmax by its name where it has one, as in the textbook's −y₁ · y₂."""

    def __init__(self, outputs: Mapping[int, Expression]) -> None:
        self._outputs = outputs

    def softmax(self, xs: Sequence[ExpressionLike]) -> list[Expression]:
        return [self._outputs.get(j, formula) for j, formula in enumerate(super().softmax(xs))]


def _number_symbol(symbol: Expression, use_number: int) -> Expression:
    if use_number == 1:
        return symbol
    if not isinstance(symbol, Symbol):
        symbol = Symbol(f"({to_text(symbol)})")
    return replace(symbol, superscript=f"{symbol.superscript}({use_number})")
