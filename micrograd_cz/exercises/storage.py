"""An exam as one .json file, which docs/exams.md describes. Loading it draws no random number."""

import inspect
import json
import math
from collections.abc import Sequence
from typing import Any

from ..network import Architecture, NeuronGraph
from ..network.activations import BUILTIN_ACTIVATIONS
from ..ops import get_op
from ..stepping.network.backprop import backprop
from ..utils.validation import validate_choice, validate_integer
from .exactness import MAX_DENOMINATOR
from .exam import MAX_POINTS, MAX_VARIANTS, Exam, Template
from .exercise import Exercise
from .formulas import FormulaTemplate
from .networks.template import NetworkTemplate

type Entries = dict[str, Any]

FORMAT_VERSION = 1


def encode_exercises(exercises: Sequence[Exercise]) -> bytes:
    """A variant outside the slice `exercises` keeps its answers, since a student may copy them."""
    exam, points = exercises[0].exam, exercises[0].points
    variants: dict[int, Entries] = {
        number: {"number": number, "answers": dict(zip(points, answers.values()))}
        for number, answers in exam.answer_keys.items()
    }
    for exercise in exercises:
        variants[exercise.number]["givens"] = exercise.givens
    entries = {
        "format_version": FORMAT_VERSION,
        "fingerprint": exam.fingerprint,
        **_encode_template(exam.template),
        "max_denominator": exam.max_denominator,
        "points": points,
        "variants": [*variants.values()],
    }
    text = json.dumps(entries, indent=1, ensure_ascii=False, default=_encode_number)
    return f"{text}\n".encode()


def _encode_number(x: Any) -> float:
    return int(x) if x == int(x) else float(x)


def _encode_template(template: Template) -> Entries:
    if isinstance(template, FormulaTemplate):
        return {"formula": template.formula, "options": template.options}
    graph, objective = template.graph, template.build_objective()
    network: Entries = {"softmax": graph.softmax}
    if isinstance(template.topology, Architecture):
        network["sizes"], ops = template.topology.sizes, [*template.topology.ops]
    else:
        network["edges"] = [*graph.iterate_edges()]
        ops = [*map(graph.get_activation, sorted(graph.order))]
    if objective.spec is None or not all(op.is_builtin for op in ops):
        raise ValueError(
            "a stored exam cannot hold the code of a custom loss or activation; "
            "grade it in the program that generates it"
        )
    network["activations"] = [(op.name, op.parameter) for op in ops]
    # The defaults are stored too, so that a later release may change them.
    options = inspect.signature(backprop).bind_partial(**template.options)
    options.apply_defaults()
    options.arguments |= {"loss": objective.name, "reduction": objective.reduction}
    return {"network": network, "sample_count": template.sample_count, "options": options.arguments}


def _decode_template(entries: Entries) -> Template:
    if "formula" in entries:
        return FormulaTemplate(entries["formula"], entries["options"])
    network = entries["network"]
    topology: Architecture | NeuronGraph
    ops = tuple(
        get_op(validate_choice("activation", name, BUILTIN_ACTIVATIONS), parameter)
        for name, parameter in network["activations"]
    )
    if "sizes" in network:
        topology = Architecture(tuple(network["sizes"]), ops, network["softmax"])
    else:
        edges = dict.fromkeys((j, i) for j, i in network["edges"])
        activations = dict(zip(sorted({j for j, _ in edges}), ops, strict=True))
        topology = NeuronGraph.from_edges(edges, activations, network["softmax"])
    return NetworkTemplate(topology, entries["sample_count"], entries["options"])


def decode_exercises(text: str) -> list[Exercise]:
    entries = json.loads(text)
    if (version := validate_integer("format_version", entries["format_version"])) > FORMAT_VERSION:
        raise ValueError(
            f"its format version {version} is newer than {FORMAT_VERSION}; upgrade micrograd_cz"
        )
    template, variants = _decode_template(entries), entries["variants"]
    givens = [variant["givens"] for variant in variants if "givens" in variant]
    validate_integer("the number of variants", len(givens), 1, MAX_VARIANTS)
    calculation = template.solve_givens(givens[0])
    names = {calculation.find_question(name).key: name for name in entries["points"]}
    points = {
        key: validate_integer("points", entries["points"][names[key]], 1, MAX_POINTS)
        for key in calculation.sort_keys(names)
    }
    limit = validate_integer("max_denominator", entries["max_denominator"], 1, MAX_DENOMINATOR)
    exam, exercises = Exam(template, points, limit, str(entries["fingerprint"])), []
    for variant in variants:
        if (number := validate_integer("number", variant["number"])) in exam.answer_keys:
            raise ValueError(f"it has variant {number} twice")
        answers = {key: float(variant["answers"][names[key]]) for key in points}
        exam.answer_keys[number] = answers
        if "givens" in variant:
            calculation = template.solve_givens(variant["givens"])
            exercises.append(Exercise(exam, number, variant["givens"], calculation))
            for key, answer in answers.items():
                if not math.isclose(answer, calculation.get_value(key), abs_tol=1e-12):
                    raise ValueError(
                        f"variant {number} has {names[key]} = {answer}, but its givens give "
                        f"{calculation.get_value(key)}; restore the file saved with the sheets"
                    )
    return exercises
