"""The options of `train`, and `predict`, beside PyTorch with the same options.

Every library has its default number of threads, as its users do. The garbage collector is on in
every job, and runs to completion before each, outside the timed part.
"""

import torch
from harness import format_ratio, print_row, print_table_header, time_interleaved
from training import (
    CASES,
    format_case,
    make_data,
    make_net,
    make_pytorch_job,
    make_torch_model,
    make_train_job,
)

PREDICT_CALL_COUNT = 20
OPTIONS = {
    "Adam": {"optimizer": "adam"},
    "momentum": {"momentum": 0.9},
    "weight decay": {"weight_decay": 1e-4},
    "tanh": {"activation": "tanh"},
    "sigmoid": {"activation": "sigmoid"},
    "shuffling": {"shuffle": True},
}


def benchmark_options():
    print_table_header(
        "Options of training, against PyTorch", "network, batch, dtype", *OPTIONS, "`predict`"
    )
    for sizes, batch_size, dtype, p, epochs, _ in CASES[:4]:
        X, d = make_data(sizes, p, dtype)
        case = sizes, X, d, batch_size, max(epochs // 2, 1)
        pairs = [
            (make_train_job(*case, **each), make_pytorch_job(*case, **each))
            for each in OPTIONS.values()
        ]
        pairs.append(make_predict_jobs(sizes, X))
        times = [time_interleaved(dict(enumerate(pair)), 3, 0.15) for pair in pairs]
        targets = [1.7, *[None] * (len(OPTIONS) - 1), 0.95]
        ratios = [pair[1] / pair[0] for pair in times]
        print_row(format_case(sizes, batch_size, dtype), *map(format_ratio, ratios, targets))


def make_predict_jobs(sizes, X):
    net, model = make_net(sizes, X.dtype), make_torch_model(sizes, X.dtype)

    @torch.inference_mode()
    def predict_with_pytorch():
        return [model(torch.from_numpy(X)).softmax(1).numpy() for _ in range(PREDICT_CALL_COUNT)]

    return lambda: [net.predict(X) for _ in range(PREDICT_CALL_COUNT)], predict_with_pytorch


if __name__ == "__main__":
    benchmark_options()
