"""What a trace prints besides its equations: the settings, the givens and the change of error."""

from itertools import groupby

from ...symbolic.equation import Equation
from ...symbolic.expressions import Expression, Line, Number, Quantity, Symbol, make_chain
from ...symbolic.style import Style
from ..cursor import select_excerpt
from ..keys import QuantityKey
from ..worksheet import format_givens
from .matrix_form import MatrixForm
from .model import TraceModel


def format_settings(trace: TraceModel, style: Style) -> list[Line]:
    """Return the activations, the error function and the parameters of the update."""
    translate, objective = style.translate, trace.objective
    loss = translate(f"steps.{objective.spec.name}" if objective.spec else "steps.custom loss")
    if len(trace.iterations[0].samples) > 1:
        loss += f", {translate(f'steps.{objective.reduction}')}"
    lines: list[Line] = [
        [f"{translate('steps.activations')}: ", *trace.symbols.describe_activations(style)],
        [f"{translate('steps.error function')}: {loss}"],
    ]
    for kind in ("learning_rate", "momentum", "weight_decay"):
        if getattr(trace, kind):
            quantity = trace.get_quantity(QuantityKey(kind))
            line = [f"{translate(f'steps.{kind}')}: ", *format_givens([quantity], style)]
            if kind == "momentum":
                velocity = Symbol("V" if trace.form == "matrix" else "v")
                line += [f"{translate('steps.separator')}{translate('steps.initially')} "]
                line += [make_chain(velocity, Number(0))]
            lines.append(line)
    batches = [iteration.sample_indices for iteration in trace.iterations]
    if len(set(batches)) > 1:
        indices = select_excerpt(range(len(batches)))
        texts = ["…" if index is None else _format_batch(batches[index]) for index in indices]
        lines.append([f"{translate('steps.batches')}: {'; '.join(texts)}"])
    return lines


def _format_batch(batch: range) -> str:
    return str(batch[0] + 1) if len(batch) == 1 else f"{batch[0] + 1}–{batch[-1] + 1}"


def _find_first_uses(trace: TraceModel) -> list[int]:
    """Return the index of each iteration whose batch no earlier one has."""
    indices: dict[range, int] = {}
    for index, iteration in enumerate(trace.iterations):
        indices.setdefault(iteration.sample_indices, index)
    return list(indices.values())


def _collect_sample_givens(trace: TraceModel) -> list[list[Quantity]]:
    """Return the inputs and the targets of each sample that is used."""
    pairs = [("y", j) for j in trace.graph.inputs] + [("d", j) for j in trace.graph.outputs]
    return [
        [trace.get_quantity(QuantityKey(kind, j, 0, sample, iteration)) for kind, j in pairs]
        for iteration in _find_first_uses(trace)
        for sample in range(len(trace.iterations[iteration].samples))
    ]


def format_given_lines(trace: TraceModel, style: Style) -> list[Line]:
    """Return the samples and the initial weights. Later weights are answers, and not given."""
    if trace.form == "matrix":
        return _format_matrix_givens(trace, style)
    samples = _collect_sample_givens(trace)
    lines: list[Line] = []
    for number, sample in enumerate(samples, 1):
        prefix = [f"{style.translate('steps.sample', number)}: "] if len(samples) > 1 else []
        lines.append([*prefix, *format_givens(sample, style)])
    for _, edges in groupby(trace.iterations[0].weights, key=lambda edge: edge[0]):
        weights = [trace.get_quantity(QuantityKey("w", *edge)) for edge in edges]
        lines.append(format_givens(weights, style))
    return lines


def _format_matrix_givens(trace: TraceModel, style: Style) -> list[Line]:
    def get_form(iteration: int) -> MatrixForm:
        form = trace.get_quantities(QuantityKey("y", iteration=iteration), style.max_terms)
        assert isinstance(form, MatrixForm)
        return form

    layers, first_uses = range(1, len(trace.graph.layers)), _find_first_uses(trace)
    lines: list[Line] = []
    for form in map(get_form, first_uses):
        batch = _format_batch(form.iteration.sample_indices)
        prefix = [f"{style.translate('steps.sample', batch)}: "] if len(first_uses) > 1 else []
        matrices = [form.get_matrix("y", 0), form.get_matrix("d", layers[-1])]
        lines.append([*prefix, *format_givens(matrices, style)])
    return lines + [format_givens([get_form(0).get_matrix("w", layer)], style) for layer in layers]


def format_error_change(trace: TraceModel, index: int, style: Style, blank: bool) -> Line:
    """Return "before: E = 0.125, after: E ≈ 0.0784", both on that update's samples."""
    iteration, translate = trace.iterations[index], style.translate
    errors = {"before": iteration.E, "after": iteration.new_E}
    line: list[str | Expression] = []
    for phrase, error in errors.items():
        if error is not None:
            equation = Equation(Quantity(trace.symbols.get_error(), error, role="value"))
            line += [translate("steps.separator"), f"{translate(f'steps.{phrase}')}: "]
            line += [equation.to_chain(style, "blank" if blank else "full")]
    prefix = [f"{translate('steps.iteration', index + 1)}, "] if len(trace.iterations) > 1 else []
    return [*prefix, *line[1:]]
