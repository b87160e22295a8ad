"""Uploads 8 batches from forked DataLoader workers; with "profiler", some under torch.profiler."""

import contextlib
import sys
import time

import torch


def main() -> None:
    rows = torch.arange(8 * 1024, dtype=torch.float32).reshape(8, 1024)
    total = torch.zeros(1024, device="cuda")  # CUDA starts before the workers are forked.
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(rows), num_workers=2)
    for step, (batch,) in enumerate(loader):
        with contextlib.ExitStack() as stack:
            if "profiler" in sys.argv and step == 3:
                stack.enter_context(torch.profiler.profile())
                time.sleep(0.5)
            total += batch[0].cuda()
            torch.cuda.synchronize()
    print(int(total.double().sum().item()))


if __name__ == "__main__":
    main()
