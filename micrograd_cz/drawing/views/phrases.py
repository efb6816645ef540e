"""The phrases that only pictures use, in each language."""

from ...symbolic.style import Style

# fmt: off
_PHRASES = {
    "value": {"en": "value", "cs": "hodnota"},
    "gradient": {"en": "gradient of {0}", "cs": "gradient {0}"},
    "tangent": {"en": "derivative with respect to {0}", "cs": "derivace podle {0}"},
    "local derivative": {"en": "local derivative", "cs": "lokální derivace"},
    "path derivative": {"en": "derivative over hidden paths", "cs": "derivace přes skryté cesty"},
    "not reached": {"en": "not reached yet", "cs": "zatím nespočteno"},
    "placeholder": {"en": "{0}: the unnamed input", "cs": "{0}: nejmenovaný vstup"},
    "range": {"en": "minimum … maximum", "cs": "minimum … maximum"},
    "leaves": {"en": "leaf", "cs": "list"},
    "operations": {"en": "operation", "cs": "operace"},
    "network": {"en": "{0} network", "cs": "Síť {0}"},
    "acyclic network": {"en": "Network of {0} neurons", "cs": "Síť o {0} neuronech"},
    "neuron": {"en": "Neuron", "cs": "Neuron"},
    "input": {"en": "input {0}", "cs": "vstupní {0}"},
    "hidden": {"en": "hidden {0}", "cs": "skrytý {0}"},
    "output": {"en": "output {0}", "cs": "výstupní {0}"},
    "inputs": {"en": "input", "cs": "vstup"},
    "neurons": {"en": "neuron", "cs": "neuron"},
    "layers": {"en": "{0} × layer", "cs": "{0} × vrstva"},
    "input layer": {"en": "input layer", "cs": "vstupní vrstva"},
    "hidden layer": {"en": "hidden layer", "cs": "skrytá vrstva"},
    "output layer": {"en": "output layer", "cs": "výstupní vrstva"},
    "positive": {"en": "positive weight", "cs": "kladná váha"},
    "negative": {"en": "negative weight", "cs": "záporná váha"},
    "blocked": {"en": "{0}′ = 0 blocks the gradient", "cs": "{0}′ = 0 blokuje gradient"},
    "shown update": {"en": "update {0} of {1}", "cs": "úprava {0} z {1}"},
    "shown sample": {"en": "sample {0} of {1}", "cs": "vzor {0} z {1}"},
    "field order": {"en": "from the top: {0}", "cs": "shora: {0}"},
    # What a picture hides, and the option that shows it
    "notice": {"en": "Hidden: {0} (shown by {1})", "cs": "Skryto: {0} (zobrazí {1})"},
    "hidden locals": {"en": "local derivatives", "cs": "lokální derivace"},
    "hidden unlabeled": {"en": "unlabeled nodes", "cs": "nepojmenované uzly"},
    "hidden nodes": {"en": "individual nodes", "cs": "jednotlivé uzly"},
    "hidden depth": {"en": "inputs of dashed nodes", "cs": "vstupy čárkovaných uzlů"},
    "hidden weights": {"en": "values of weights", "cs": "hodnoty vah"},
    "hidden weight gradients": {"en": "gradients of weights", "cs": "gradienty vah"},
    "hidden elided": {"en": "weights, and neurons at ⋮", "cs": "váhy a neurony v místě ⋮"},
    "hidden schematic": {"en": "⋮ stands for more neurons", "cs": "⋮ zastupuje další neurony"},
    "hidden neurons": {"en": "individual neurons", "cs": "jednotlivé neurony"},
}
# fmt: on


def get_phrase(style: Style, key: str, *arguments: object) -> str:
    return _PHRASES[key][style.lang].format(*arguments)


def format_notice(style: Style, key: str, option: str) -> str:
    """Return the sentence that says what is hidden, and that `option` shows it."""
    return get_phrase(style, "notice", get_phrase(style, key), option)
