"""Usage: models.py eager|training ORDERS ANSWERS

For each number read from ORDERS, runs that many steps and writes the milliseconds per step, and its
process id, to ANSWERS.
"""

import os
import sys
import time
from collections.abc import Callable

import torch


def eager() -> Callable[[], object]:
    """Inference of a small transformer encoder, which is bound by launches."""
    layer = torch.nn.TransformerEncoderLayer(d_model=256, nhead=8)
    model = torch.nn.TransformerEncoder(layer, num_layers=6, enable_nested_tensor=False)
    model.cuda().eval()
    tokens = torch.randn(16, 1, 256).pin_memory()
    torch.set_grad_enabled(False)
    return lambda: model(tokens.cuda(non_blocking=True)).sum().item()


def training() -> Callable[[], object]:
    """A ResNet-18 training step, which is bound by the GPU."""
    import torchvision

    model = torchvision.models.resnet18().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    images = torch.randn(128, 3, 224, 224, device="cuda")
    labels = torch.randint(1000, (128,), device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()

    return step


def main() -> None:
    torch.set_num_threads(1)
    step = {"eager": eager, "training": training}[sys.argv[1]]()
    with open(sys.argv[2]) as orders, open(sys.argv[3], "w") as answers:
        for line in orders:
            steps = int(line)
            step()  # Another process has had the caches and the GPU.
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(steps):
                step()
            torch.cuda.synchronize()
            milliseconds = (time.perf_counter() - start) * 1e3
            print(milliseconds / steps, os.getpid(), file=answers, flush=True)


if __name__ == "__main__":
    main()
