"""Numba programs, each with the fault of one idiom. forms.py has the usage."""

import numpy
from forms import idiom, main
from numba import cuda

SHAPE, DTYPE = (8 << 20,), numpy.float32
THREADS = 256
BLOCKS = SHAPE[0] // THREADS
STEPS = 200

numpy.row_stack = numpy.vstack  # NumPy 2.5 has dropped this name, which numba-cuda still uses.


@cuda.jit
def kernel(data):
    i = cuda.grid(1)
    if i < data.size:
        data[i] += 1


def touch_gpu():
    kernel[1, 1](cuda.device_array(1, DTYPE))
    cuda.synchronize()


@idiom
def numba_host_argument(fixed):
    host = numpy.zeros(SHAPE, DTYPE)
    data = cuda.to_device(host) if fixed else host
    for _ in range(STEPS):
        kernel[BLOCKS, THREADS](data)
    if fixed:
        data.copy_to_host(host)
    return host[-1]


@idiom
def numba_array(fixed):
    if fixed:
        host, stream = cuda.pinned_array(SHAPE, DTYPE), cuda.stream()
        device = cuda.device_array(SHAPE, DTYPE)
    else:
        host = numpy.empty(SHAPE, DTYPE)
    host[:] = 0
    for _ in range(STEPS):
        if fixed:
            cuda.to_device(host, stream=stream, to=device)
            kernel[BLOCKS, THREADS, stream](device)
            device.copy_to_host(host, stream=stream)
            stream.synchronize()
        else:
            device = cuda.to_device(host)
            kernel[BLOCKS, THREADS](device)
            device.copy_to_host(host)
        host[-1] += 1
    return host[-1]


if __name__ == "__main__":
    main(touch_gpu)
