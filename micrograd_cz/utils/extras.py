"""Optional dependencies."""

import importlib.util

# For each importable module: the extra that installs it, and its name on the package index.
_EXTRAS = {
    "matplotlib": ("plot", "matplotlib"),
    "PIL": ("plot", "pillow"),
    "pptx": ("pptx", "python-pptx"),
}


def require_extra(module: str, purpose: str) -> None:
    """Raise an ImportError with the installation command, unless `module` is installed."""
    if importlib.util.find_spec(module) is None:
        extra, distribution = _EXTRAS[module]
        raise ImportError(
            f"{purpose} needs {distribution}, from the extra `{extra}`: run "
            f'pip install ".[{extra}]" in the project directory, or pip install {distribution}'
        )
