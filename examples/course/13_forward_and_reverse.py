"""A Jacobian takes one forward-mode pass for each input, or one reverse pass for each output.

Each step of a `Stepper` is one multiplication and one addition, so its length counts operations.
"""

from micrograd_cz import Stepper, Value, total


def build_chain(x, length=10):
    for _ in range(length):
        x = x.sin()
    return x


def count_operations(ys, xs):
    forward = sum(len(Stepper(y, mode="forward", wrt=x)) for x in xs for y in ys)
    return forward, sum(len(Stepper(y)) for y in ys)


# A loss has many inputs and one output. Each of n forward passes takes its input's edge, then the
# 10 edges of the chain. One reverse pass takes the chain once, then the n edges.
for n in (1, 10, 100):
    xs = [Value(0.01 * i) for i in range(n)]
    forward, reverse = count_operations([build_chain(total(xs))], xs)
    print(f"{n} input(s), forward mode: {forward}, expected {n * (1 + 10)}")
    print(f"{n} input(s), reverse mode: {reverse}, expected {10 + n}")

# With one input and m outputs the roles are exchanged. A sum of the outputs has the same edges
# as one forward pass to all of them, and m more.
for m in (1, 10, 100):
    x = Value(0.5)
    hidden = build_chain(x)
    ys = [hidden ** (j + 2) for j in range(m)]
    forward = count_operations([total(ys)], [x])[0] - m
    print(f"{m} output(s), forward mode: {forward}, expected {10 + m}")
    print(f"{m} output(s), reverse mode: {count_operations(ys, [])[1]}, expected {m * (10 + 1)}")
