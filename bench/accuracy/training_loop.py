#!/usr/bin/env python3
"""A PyTorch training loop, with the options and the output of a built-in workload.

The faulty form uploads pageable batches and reads the loss with .item() in every step. The fixed
form pins the batches, uploads them without blocking and reads the summed loss once.
"""

import argparse
import math
import time

import torch

FEATURES = 4096
HIDDEN = 2048
CLASSES = 100
DISTINCT_BATCHES = 4
LEARNING_RATE = 0.01


class Trainer:
    def __init__(self, size: int, steps: int, fixed: bool) -> None:
        torch.manual_seed(0)
        self.size, self.steps, self.fixed = size, steps, fixed
        rows = size // (4 * FEATURES)
        self.batches = [(torch.rand(rows, FEATURES), torch.randint(CLASSES, (rows,)))
                        for _ in range(DISTINCT_BATCHES)]
        if fixed:
            self.batches = [(x.pin_memory(), y.pin_memory()) for x, y in self.batches]
        self.model = torch.nn.Sequential(
            torch.nn.Linear(FEATURES, HIDDEN), torch.nn.ReLU(),
            torch.nn.Linear(HIDDEN, HIDDEN), torch.nn.ReLU(),
            torch.nn.Linear(HIDDEN, CLASSES)).cuda()
        self.train(DISTINCT_BATCHES)

    def train(self, steps: int) -> float:
        total = 0.0
        for step in range(steps):
            x, y = self.batches[step % len(self.batches)]
            x = x.cuda(non_blocking=self.fixed)
            y = y.cuda(non_blocking=self.fixed)
            loss = torch.nn.functional.cross_entropy(self.model(x), y)
            loss.backward()
            self.descend()
            total += loss.detach() if self.fixed else loss.item()
        return float(total)

    def descend(self) -> None:
        """Plain SGD. torch.optim would import the compiler, which takes longer than the run."""
        with torch.no_grad():
            for parameter in self.model.parameters():
                parameter.sub_(parameter.grad, alpha=LEARNING_RATE)
                parameter.grad = None

    def time_one_run(self) -> None:
        with torch.cuda.nvtx.range("timed"):
            start = time.perf_counter_ns()
            total = self.train(self.steps)
            elapsed = time.perf_counter_ns() - start
        print(f"workload=pytorch-loop form={'fixed' if self.fixed else 'faulty'} size={self.size} "
              f"chunks={self.steps} streams=1 time_ns={elapsed} checked=1 "
              f"wrong={int(not math.isfinite(total))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    parser.add_argument("--size", type=int, required=True, help="bytes in a batch")
    parser.add_argument("--chunks", type=int, default=16, help="steps")
    parser.add_argument("--compare", type=int, metavar="N", help="time both forms in turn, N times")
    arguments = parser.parse_args()
    forms = (False, True) if arguments.compare else (arguments.fixed,)
    trainers = [Trainer(arguments.size, arguments.chunks, fixed) for fixed in forms]
    for _ in range(arguments.compare or 1):
        for trainer in trainers:
            trainer.time_one_run()


if __name__ == "__main__":
    main()
