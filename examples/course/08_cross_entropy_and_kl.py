"""H(P, Q) = H(P) + KL(P‖Q). Q does not change H(P), so the two have one gradient."""

from micrograd_cz import Value, plots, softmax, stats

P = [1 / 2, 1 / 4, 1 / 4]
print(f"H(P) in bits: {stats.entropy(P, base=2):.4f}, expected 1.5")
plots.entropy(base=2).figure.savefig("entropy.png")
plots.kl_divergence(0.25, base=2).figure.savefig("divergence.png")


def differentiate(measure, numbers):
    logits = [Value(x) for x in numbers]
    measure(P, softmax(logits)).backward()
    return [logit.grad for logit in logits]


logits = [-1.0, 0.0, 2.0]
for actual, expected in zip(
    differentiate(stats.cross_entropy, logits), differentiate(stats.kl_divergence, logits)
):
    print(f"gradient of H(P, Q): {actual:.6f}, expected {expected:.6f}")

for _ in range(200):
    logits = [x - grad for x, grad in zip(logits, differentiate(stats.cross_entropy, logits))]
Q = [q.data for q in softmax(logits)]
print(f"after descent, KL(P‖Q): {stats.kl_divergence(P, Q):.4f}, expected 0")
print(f"after descent, H(P, Q) in bits: {stats.cross_entropy(P, Q, base=2):.4f}, expected 1.5")
