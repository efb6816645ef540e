"""What a trace prints besides its equations: the settings, the givens and the change of error."""

from ...symbolic.equation import Equation
from ...symbolic.expressions import Expression, Line, Number, Quantity, Symbol, make_chain
from ...symbolic.style import Style
from ..cursor import select_excerpt
from ..keys import QuantityKey
from ..worksheet import format_givens
from .model import TraceModel


def format_settings(trace: TraceModel, style: Style) -> list[Line]:
    """Return the activations, the error function and the parameters of the update."""
    translate, objective = style.translate, trace.objective
    loss = translate(f"steps.{objective.spec.name}" if objective.spec else "steps.custom loss")
    if len(trace.iterations[0].samples) > 1:
        loss += f", {translate(f'steps.{objective.reduction}')}"
    lines: list[Line] = [
        [f"{translate('steps.activations')}: ", *trace.symbols.describe_activations(style)],
        [f"{translate('steps.error function')}: ", loss],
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
        texts = [_format_batch(batch) if batch else "…" for batch in select_excerpt(batches)]
        lines.append([f"{translate('steps.batches')}: {'; '.join(texts)}"])
    return lines


def _format_batch(batch: range) -> str:
    return str(batch[0] + 1) if len(batch) == 1 else f"{batch[0] + 1}–{batch[-1] + 1}"


def format_given_lines(trace: TraceModel, style: Style) -> list[Line]:
    """Return the samples and the initial weights. Later weights are answers, and not given."""
    batch_count = len({iteration.sample_indices for iteration in trace.iterations})
    keys = (QuantityKey("y", iteration=index) for index in range(batch_count))  # then they repeat
    forms = [trace.get_quantities(key, style.max_terms) for key in keys]
    samples = [*form.iterate_given_samples() for form in forms]
    lines: list[Line] = []
    for batch, givens in samples:
        prefix = f"{style.translate('steps.sample', _format_batch(batch))}: " * (len(samples) > 1)
        lines.append([prefix, *format_givens(givens, style)])
    return lines + [format_givens(weights, style) for weights in forms[0].list_given_weights()]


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
