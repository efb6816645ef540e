"""A character model, as in Bengio et al. (2003), learns to spell the numbers from 1 to 99.

`take` looks up each character's embedding, and `probabilities[d]` selects the target's probability.
Both compile, so the model is written for one sample and runs on arrays.
"""

import math
import random
from collections import Counter

from micrograd_cz import MLP, Module, Value, take, train

CONTEXT_LENGTH, EMBEDDING_SIZE, HIDDEN_SIZE = 3, 6, 32
UNITS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
TEENS = ["ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
WORDS = [*UNITS, *TEENS, "eighteen", "nineteen", *TENS]
WORDS += [f"{tens}-{unit}" for tens in TENS for unit in UNITS]
ALPHABET = [".", *sorted(set("".join(WORDS)))]  # "." pads the start of a word, and ends it


class CharacterModel(Module):
    """The probability of each next character, given the indices of the previous ones."""

    def __init__(self):
        self.embeddings = [[Value(random.gauss()) for _ in range(EMBEDDING_SIZE)] for _ in ALPHABET]
        sizes = [HIDDEN_SIZE, len(ALPHABET)]
        self.mlp = MLP(
            CONTEXT_LENGTH * EMBEDDING_SIZE, sizes, activation="tanh", output="softmax", init="auto"
        )

    def __call__(self, context):
        return self.mlp([*take(self.embeddings, index) for index in context])

    def parameters(self):
        return [*row for row in self.embeddings] + self.mlp.parameters()


def compute_log_loss(probabilities, d):
    return -probabilities[d].log()


def make_samples():
    """Return each context, and the index of the character that follows it."""
    X, D = [], []
    for word in WORDS:
        indices = [ALPHABET.index(character) for character in "." * CONTEXT_LENGTH + word + "."]
        X += [indices[start : start + CONTEXT_LENGTH] for start in range(len(word) + 1)]
        D += indices[CONTEXT_LENGTH:]
    return X, D


def compute_conditional_entropy(X, D):
    """Return the lowest loss that any model of these contexts can reach."""
    contexts = list(map(tuple, X))
    context_counts, pair_counts = Counter(contexts), Counter(zip(contexts, D))
    log_likelihood = sum(n * math.log(n / context_counts[x]) for (x, _), n in pair_counts.items())
    return -log_likelihood / len(D)


def generate_word(model):
    indices = [0] * CONTEXT_LENGTH
    while True:
        probabilities = [y.data for y in model(indices[-CONTEXT_LENGTH:])]
        (index,) = random.choices(range(len(ALPHABET)), probabilities)
        if index == 0:
            return "".join(ALPHABET[i] for i in indices[CONTEXT_LENGTH:])
        indices.append(index)


if __name__ == "__main__":
    random.seed(0)
    model = CharacterModel()
    X, D = make_samples()
    history = train(model, X, D, 0.02, 300, compute_log_loss, optimizer="adam")
    print(f"engine {history.engine}")
    print(f"loss {history.loss[-1]:.3f}, lowest possible {compute_conditional_entropy(X, D):.3f}")
    print(*(generate_word(model) for _ in range(6)))
