"""Trains a small image classifier for one epoch. docs/tutorial.md makes it faster."""

import torch
from torch import nn
from torch.utils.data import DataLoader

BATCHES, BATCH_SIZE = 100, 64
IMAGES = torch.rand(BATCH_SIZE, 3, 224, 224)
LABELS = torch.arange(BATCH_SIZE) % 10


def read_batch(index: int) -> tuple[torch.Tensor, torch.Tensor]:
    return IMAGES.roll(index, 0), LABELS.roll(index)


loader = DataLoader(range(BATCHES), batch_size=None, collate_fn=read_batch, num_workers=8)
model = nn.Sequential(
    nn.Conv2d(3, 64, 7, padding=3), nn.ReLU(), nn.Conv2d(64, 64, 3, stride=2), nn.ReLU(),
    nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

total = 0.0
for images, labels in loader:
    images, labels = images.to("cuda"), labels.to("cuda")
    loss = nn.functional.cross_entropy(model(images), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    total += loss.item()
print(f"mean loss {total / BATCHES:.4f}")
