"""Which neurons are hidden, and what a pass costs."""

from micrograd_cz import MLP, Stepper, Value, backprop

trace = backprop(MLP(2, [3, 1], seed=0), [1, 2], 1)
Z = set(trace.y)
X, Y = Z - set(trace.xi), {max(Z)}  # an input has no inner potential
print(f"hidden neurons, Z ∖ (X ∪ Y): {len(Z - (X | Y))}, expected 3")
print(f"the mistaken Z ∖ Y ∪ X counts the inputs too: {len(Z - Y | X)}, expected 5")

# Both networks have two layers. Each weight is two edges of the graph, one to it and one to the
# output that it multiplies, so twice the width makes about four times the work.
step_counts = []
for n in (20, 40):
    net = MLP(n, [n, 1], activation="tanh", seed=0)
    step_counts.append(len(Stepper(net([Value(1) for _ in range(n)]))))
    print(f"{len(net.parameters())} weights take {step_counts[-1]} steps")
print(f"growth of the work: {step_counts[1] / step_counts[0]:.0f}, expected 4")
