"""A user's program. `.ci/run` checks it with strict mypy against the installed wheel."""

from typing import assert_type

from micrograd_cz import (
    MLP,
    DAGNetwork,
    History,
    MatrixMLP,
    Stepper,
    Value,
    backprop,
    compute_batch_loss,
    compute_gradient,
    compute_jvp,
    dot,
    draw,
    gradcheck,
    grade_answers,
    load,
    losses,
    save,
    stats,
    train,
)


def compute_neuron(w: Value, x: Value) -> Value:
    return (dot([w], [x], 0.5) * 2 - 1 / w**2).tanh()


y = compute_neuron(Value(0.5, label="w"), Value(2))
y.backward()
assert_type(y.grad, float)
assert_type(Stepper(y).grad(y), float | None)
assert_type(draw(y, direction="TB").source, str)
assert_type(gradcheck(compute_neuron, [0.5, 2]).culprits, list[str])
assert_type(compute_gradient(y, y), Value)
assert_type(compute_gradient(y, [y]), list[Value])
assert_type(compute_jvp(y, y, 1), float)
assert_type(compute_batch_loss(lambda x, d: (y * x[0] - d) ** 2, [[1], [2]], [0, 1]), Value)

net = MLP(2, [2, 1], activation="sigmoid", output="sigmoid", seed=0)
assert_type(losses.squared_error(net([1, 2]), 1), Value)
assert_type(backprop(net, [1, 2], 1).dE_dw[3, 1], float)
assert_type(grade_answers(backprop(net, [1, 2], 1), {"E": "1/8"}).score, float)
assert_type(train(net, [[0, 1], [1, 1]], [1, 0]), History)
save(net, "net.npz")
assert_type(load("net.npz"), MLP | MatrixMLP | DAGNetwork)
assert_type(stats.linear_regression([1, 2, 3], [2, 4, 7]).b, float)
