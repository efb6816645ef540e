"""XOR needs a hidden layer. This is gradient descent written out in full."""

from micrograd_cz import MLP, losses, plots

X, D = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def train_xor(seed):
    # Two hidden neurons suffice, but often end in a local minimum. Six almost never do.
    net = MLP(2, [6, 1], activation="tanh", output="sigmoid", seed=seed)
    for _ in range(300):
        E = losses.binary_cross_entropy([net(x) for x in X], D)
        net.zero_grad()
        E.backward()
        for w in net.parameters():
            w.data -= 0.3 * w.grad
    return net


nets = [train_xor(seed) for seed in range(20)]
for x, d in zip(X, D):
    print(f"{x}: {nets[0](x):.1f}, expected {d}")
solved_count = sum(net.predict(X).round().ravel().tolist() == D for net in nets)
print(f"seeds that succeed: {solved_count}, expected 20")
plots.decision_boundary(nets[0], X, D).figure.savefig("xor.png")
