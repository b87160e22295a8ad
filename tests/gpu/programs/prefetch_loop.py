"""Trains a ResNet, uploading each batch in a side stream. Prints the median time of a step.

With "racy" the compute stream does not wait for the upload. With "loader" a DataLoader pins the
batches in its own thread.
"""

import statistics
import sys
import time
from collections.abc import Iterator
from typing import Any

import torch
import torchvision

FORM = sys.argv[1]
STEPS = int(sys.argv[2])
BATCH = 64

model = torchvision.models.resnet18().cuda()
optimizer = torch.optim.AdamW(model.parameters())
side = torch.cuda.Stream()
samples = [(torch.randn(BATCH, 3, 224, 224), torch.randint(1000, (BATCH,))) for _ in range(3)]


def batches() -> Iterator[Any]:
    if FORM == "loader":
        yield from torch.utils.data.DataLoader([samples[i % 3] for i in range(STEPS + 1)],
                                               batch_size=None, num_workers=2, pin_memory=True)
    else:
        pinned = [[tensor.pin_memory() for tensor in sample] for sample in samples]
        yield from (pinned[i % 3] for i in range(STEPS + 1))


def upload(batch: Any) -> Any:
    with torch.cuda.stream(side):
        images = batch[0].cuda(non_blocking=True)
        return images, batch[1].cuda(non_blocking=True)


source = batches()
upcoming = upload(next(source))
times = []
for batch in source:
    start = time.perf_counter()
    images, labels = upcoming
    if FORM != "racy":
        torch.cuda.current_stream().wait_stream(side)
    images.record_stream(torch.cuda.current_stream())
    labels.record_stream(torch.cuda.current_stream())
    upcoming = upload(batch)
    scores = model(images)
    loss = torch.nn.functional.cross_entropy(scores, labels.clamp(0, 999))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    loss.item()
    times.append(time.perf_counter() - start)
torch.cuda.synchronize()
print(statistics.median(times[len(times) // 4:]))
