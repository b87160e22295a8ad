"""PyTorch programs, each with the fault of one idiom. forms.py has the usage."""

import tempfile

import torch
import torch.distributed as dist
from forms import idiom, main, think
from torch.utils.data import DataLoader
from torch_work import ROWS, WIDTH, Batches, network, ramp, score, touch_gpu


@idiom
@torch.no_grad()
def scalar_read(fixed):
    model, x, total = network(), ramp(device="cuda"), 0
    for _ in range(400):
        loss = score(model(x))
        total += loss.detach() if fixed else loss.item()
        think(1)
    return total


@idiom
@torch.no_grad()
def mask(fixed):
    model, batch, total = network(), ramp(device="cuda"), 0
    for _ in range(400):
        x = model(batch)[:, 0].abs()
        chosen = x > x.mean()
        total += torch.where(chosen, x, 0).sum() if fixed else x[chosen].sum()
        think(1)
    return total


@idiom
@torch.no_grad()
def tensor_from_list(fixed):
    model, batch, total = network(), ramp(device="cuda"), 0
    for step in range(400):
        y = score(model(batch))
        values = [float(step), 1.0]
        if fixed:
            x = torch.tensor(values, pin_memory=True).to("cuda", non_blocking=True)
        else:
            x = torch.tensor(values, device="cuda")
        total += (x * y).sum()
        think(1)
    return total


@idiom
@torch.no_grad()
def torch_(fixed):
    model, x, total = network(), ramp(device="cuda"), 0
    for _ in range(400):
        total += score(model(x))
        if not fixed:
            torch.cuda.synchronize()
        think(1)
    return total


@idiom
@torch.no_grad()
def temporary(fixed):
    model, host, total = network().half(), ramp(2 * WIDTH).pin_memory(), 0
    for _ in range(150):
        if fixed:
            x = host.to("cuda", non_blocking=True)[:, ::2].to(torch.float16)
        else:
            x = host[:, ::2].to("cuda", torch.float16, non_blocking=True)
        total += score(model(x).float())
    return total


@idiom
@torch.no_grad()
def tensor_upload(fixed):
    model, host, total = network(), ramp(), 0
    if fixed:
        host = host.pin_memory()
    for _ in range(250):
        x = host.to("cuda", non_blocking=True) if fixed else host.to("cuda")
        total += score(model(x))
    return total


@idiom
@torch.no_grad()
def tensor_download(fixed):
    model, x, total = network(), ramp(device="cuda"), 0
    if fixed:
        result = torch.empty(x.shape, dtype=x.dtype, pin_memory=True)
    for step in range(100):
        y = model(x + step)
        if fixed:
            result.copy_(y, non_blocking=True)
            torch.cuda.current_stream().synchronize()
        else:
            result = y.cpu()
        total += float(score(result[-1]))
    return total


@idiom
@torch.no_grad()
def dataloader_batch(fixed):
    model, total = network(depth=16), 0
    for batch in DataLoader(Batches(80), batch_size=None, num_workers=4, pin_memory=fixed):
        total += score(model(batch.to("cuda", non_blocking=fixed)))
    return total


@idiom
def checkpoint(fixed):
    model, x = network(), ramp(device="cuda")
    model.register_buffer("embeddings", torch.ones(16384, WIDTH, device="cuda"))
    if fixed:
        saved = {name: torch.empty(t.shape, dtype=t.dtype, pin_memory=True)
                 for name, t in model.state_dict().items()}
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as file, torch.no_grad():
        for step in range(100):
            model[0][0].bias += score(model(x))
            if step % 10 < 9:
                continue
            if fixed:
                for name, t in model.state_dict().items():
                    saved[name].copy_(t, non_blocking=True)
                torch.cuda.synchronize()
                torch.save(saved, file.name)
            else:
                torch.save(model.state_dict(), file.name)
        return torch.load(file.name, map_location="cpu", mmap=True)["0.0.bias"].sum()


@idiom
def activation_offload(fixed):
    model, x = network(), ramp(device="cuda")
    for _ in range(20):
        with torch.autograd.graph.save_on_cpu(pin_memory=fixed):
            loss = score(model(x))
        loss.backward()
    return model[0][0].weight.grad.abs().sum()


@idiom
@torch.no_grad()
def weight_offload(fixed):
    model, batch, total = network(depth=4, device="cpu"), ramp(device="cuda"), 0
    if fixed:
        hosts = {layer: {name: t.pin_memory() for name, t in layer.state_dict().items()}
                 for layer in model}
    for _ in range(50):
        x = batch
        for layer in model:
            if fixed:
                host = hosts[layer]
                weights = {name: t.to("cuda", non_blocking=True) for name, t in host.items()}
                x = torch.func.functional_call(layer, weights, (x,))
            else:
                x = layer.cuda()(x)
                layer.cpu()
        total += score(x)
    return total


@idiom
@torch.no_grad()
def model_loading(fixed):
    model = network(depth=32) if fixed else network(depth=32, device="cpu").to("cuda")
    for parameter in model.parameters():
        parameter.fill_(1 / WIDTH)  # The GPU's random numbers are not the host's.
    x = ramp(device="cuda")[:ROWS // 16]
    return sum(score(model(x + step)) for step in range(20))


@idiom
def fsdp_offload(fixed):
    from torch.distributed.fsdp import CPUOffloadPolicy, fully_shard

    dist.init_process_group("cpu:gloo,cuda:nccl", store=dist.HashStore(), rank=0, world_size=1)
    model, x, total = network(depth=4), ramp(device="cuda"), 0
    for layer in [*model, model]:
        fully_shard(layer, offload_policy=CPUOffloadPolicy(pin_memory=fixed))
    for _ in range(20):
        loss = score(model(x))
        loss.backward()
        model.zero_grad()
        total += loss.detach()
    dist.destroy_process_group()
    return total


if __name__ == "__main__":
    main(touch_gpu)
