"""JAX programs, each with the fault of one idiom. forms.py has the usage."""

import os

import jax
import jax.numpy as jnp
import numpy
from forms import idiom, main, think

ROWS, WIDTH = 4096, 2048
STEPS = 600

os.environ["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "0.1"  # Several processes hold the GPU at once.


def touch_gpu():
    jax.device_put(numpy.zeros(1, numpy.float32)).block_until_ready()  # Nothing is compiled.


@jax.jit
def step(state, batch):
    y = batch
    for _ in range(8):
        y = jnp.tanh(y @ state)
    loss = jnp.square(y).mean()
    return state + loss * 1e-8, loss


def start():
    return jnp.full((WIDTH, WIDTH), 1 / WIDTH), jnp.ones((ROWS, WIDTH))


@idiom
def jax_read(fixed):
    (state, batch), losses = start(), []
    for _ in range(STEPS):
        state, loss = step(state, batch)
        losses.append(loss if fixed else float(loss))
        think(1)
    return sum(jax.device_get(losses))


@idiom
def jax_input(fixed):
    (state, _), batch, total = start(), numpy.ones((ROWS, WIDTH), numpy.float32), 0
    ready = jax.device_put(batch) if fixed else batch
    for _ in range(STEPS // 2):
        state, loss = step(state, ready)
        ready = jax.device_put(batch) if fixed else batch
        total += float(loss)
    return total


@idiom
def jax_(fixed):
    state, batch = start()
    for _ in range(STEPS):
        state, loss = step(state, batch)
        if not fixed:
            loss.block_until_ready()
        think(1)
    return loss


if __name__ == "__main__":
    main(touch_gpu)
