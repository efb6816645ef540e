"""The samples and the result of fitting one neuron."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..data import Array, ArrayLike, Dataset, Names, validate_inputs
from ..utils.formatting import Printable, format_number, format_subscript, format_table


def validate_samples(X: ArrayLike, d: ArrayLike) -> tuple[Array, Array, Names | None]:
    """Return X as (p, n) and d as (p,), both of floats, and the names of X's columns."""
    data = Dataset.from_data(X, d, None, 1)
    return data.X.astype(float, copy=False), data.D[:, 0].astype(float), data.feature_names


def get_feature_labels(feature_names: Names | None, feature_count: int) -> Names:
    return feature_names or tuple("x" + format_subscript(i + 1) for i in range(feature_count))


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Printable):
    """The weights `w` and the bias `b` of one neuron."""

    w: Array
    b: float
    feature_names: Names | None

    def potential(self, X: ArrayLike) -> Array:
        """Return ξ = w·x + b for each sample. pandas columns are matched by name."""
        inputs = validate_inputs(X, len(self.w), names=self.feature_names)
        potentials: Array = inputs @ self.w + self.b
        return potentials

    def predict(self, X: ArrayLike) -> Array:
        """Return the output for each of p samples, with the shape (p,)."""
        return self.potential(X)

    def _format_report(self, title: str, statistics: Mapping[str, float]) -> str:
        labels = [f"w of {name}" for name in get_feature_labels(self.feature_names, len(self.w))]
        entries = [("b", self.b), *zip(labels, self.w.tolist()), *statistics.items()]
        rows = [["", label, format_number(number)] for label, number in entries]
        return f"{title}\n{format_table(rows, '<<>')}"
