"""Trains a small network to tell two spirals apart. It is plain PyTorch: `ferry run -- python examples/train.py`."""

import torch
from torch import nn

torch.manual_seed(0)
turn = torch.rand(512) * 9
labels = torch.arange(512) % 2
angle = turn + torch.pi * labels
points = torch.stack([turn * angle.cos(), turn * angle.sin()], 1) / 5
points, labels = points.cuda(), labels.cuda()

model = nn.Sequential(nn.Linear(2, 64), nn.GELU(), nn.Linear(64, 64), nn.GELU(), nn.Linear(64, 2)).cuda()
optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
print("Training on", torch.cuda.get_device_name())
for step in range(1, 151):
    loss = nn.functional.cross_entropy(model(points), labels)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    if step % 30 == 0:
        print(f"step {step}: loss {loss.item():.3f}")

accuracy = (model(points).argmax(1) == labels).float().mean().item()
print(f"accuracy: {accuracy:.0%}")
raise SystemExit(accuracy < 0.95)
