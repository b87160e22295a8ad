"""Usage: models.py eager|generate|graph|training ORDERS ANSWERS

For each number read from ORDERS, runs that many steps and writes the milliseconds per step, and its
process id, to ANSWERS. Burst N, from 0, is in the NVTX range "burst-N".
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


def generate() -> Callable[[], object]:
    """Transformers generates eight tokens with a small Llama, which is bound by launches."""
    from transformers import LlamaConfig, LlamaForCausalLM

    with torch.device("cuda"):
        model = LlamaForCausalLM(LlamaConfig(
            hidden_size=512, intermediate_size=1536, num_hidden_layers=4, num_attention_heads=8))
        prompt = torch.randint(32000, (4, 64))
    model.bfloat16().eval()
    return lambda: model.generate(prompt, min_new_tokens=8, max_new_tokens=8, pad_token_id=0)


def graph() -> Callable[[], object]:
    """A graph of 33 small kernels, replayed, and a read-back of its result."""
    state = torch.randn(64, 256, device="cuda")

    def work() -> torch.Tensor:
        values = state
        for _ in range(16):
            values = torch.tanh(values) * 1.5
        return values.sum()

    work()  # Kernels cannot be loaded during a capture.
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        total = work()

    def step() -> object:
        captured.replay()
        return total.item()

    return step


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
    step = {each.__name__: each for each in (eager, generate, graph, training)}[sys.argv[1]]()
    with open(sys.argv[2]) as orders, open(sys.argv[3], "w") as answers:
        for burst, line in enumerate(orders):
            steps = int(line)
            step()  # Another process has had the caches and the GPU.
            torch.cuda.synchronize()
            torch.cuda.nvtx.range_push(f"burst-{burst}")
            start = time.perf_counter()
            for _ in range(steps):
                step()
            torch.cuda.synchronize()
            milliseconds = (time.perf_counter() - start) * 1e3
            torch.cuda.nvtx.range_pop()
            print(milliseconds / steps, os.getpid(), file=answers, flush=True)


if __name__ == "__main__":
    main()
