"""Replays a graph of small kernels for six seconds, and checks each result."""

import time

import torch

values = torch.zeros(1024, device="cuda")
graph = torch.cuda.CUDAGraph()
values.add(1).sum()  # Kernels cannot be loaded during a capture.
with torch.cuda.graph(graph):
    total = values.add(1).add(1).add(1).sum()
end = time.monotonic() + 6
while time.monotonic() < end:
    graph.replay()
    assert total.item() == 3 * 1024
