"""Host side of the OpenCL twins: the function NAME does for NAME.cl what main does in NAME.cu."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

from harness import Array, Device, blocks


def convolution(dev: Device) -> None:
    width, height, radius, side = 1500, 1000, 3, 7
    image = dev.uniform(width * height).reshape(height, width)
    weights = dev.uniform(side * side).reshape(side, side)
    d_in, d_out, d_filter = dev.upload(image), dev.upload(image), dev.upload(weights)
    grid = blocks(width, 16), blocks(height, 16)
    args = d_in, d_out, d_filter, width, height, radius
    dev.time([dev.launch("convolution", grid, (16, 16), *args)])
    windows = sliding_window_view(np.pad(image, radius), (side, side))[::9]
    want = np.einsum("yxij,ij->yx", windows, weights.astype(float))
    assert_allclose(dev.read(d_out).reshape(height, width)[::9], want, rtol=0, atol=1e-4)


def softmax(dev: Device) -> None:
    rows, cols = 4096, 1000
    values = 16 * dev.uniform(rows * cols).reshape(rows, cols)
    d_in, d_out = dev.upload(values), dev.upload(values)
    dev.time([dev.launch("softmax", rows, 128, d_in, d_out, cols)])
    powers = np.exp(values.astype(float))
    want = powers / powers.sum(1, keepdims=True)
    assert_allclose(dev.read(d_out).reshape(rows, cols), want, rtol=0, atol=1e-6)


def matmul_registers(dev: Device) -> None:
    n = 768
    a, b = dev.uniform(2 * n * n).reshape(2, n, n)
    d_a, d_b, d_c = dev.upload(a), dev.upload(b), dev.zeros(n * n)
    dev.time([dev.launch("matmul_registers", (n // 64, n // 64), (256, 1), d_a, d_b, d_c, n)])
    assert_allclose(dev.read(d_c).reshape(n, n), a.astype(float) @ b, rtol=0, atol=1e-3)


def merge_sort(dev: Device) -> None:
    levels = 16
    n = 1 << levels
    keys = (dev.uniform(n) * 16777216).astype(np.int32)
    pair = dev.upload(keys), dev.upload(keys)
    steps = [
        dev.launch("merge_runs", n // 256, 256, pair[i % 2], pair[1 - i % 2], n, 1 << i)
        for i in range(levels)
    ]
    dev.time(steps, reset=lambda: dev.write(pair[0], keys))
    assert_array_equal(dev.read(pair[0], np.int32), np.sort(keys))


def bfs(dev: Device) -> None:
    n, depth = 1 << 19, 12
    u = dev.uniform(n)
    degrees = 2 + (u * u * 16).astype(int)
    first_edge = np.append(0, degrees).cumsum().astype(np.int32)
    targets = (dev.uniform(int(first_edge[n])) * n).astype(np.int32)
    levels = np.full(n, -1, np.int32)
    levels[0] = 0
    buffers = [dev.upload(array) for array in (first_edge, targets, levels)]
    steps = [dev.launch("bfs", n // 256, 256, *buffers, n, level) for level in range(depth)]
    dev.time(steps, reset=lambda: dev.write(buffers[2], levels))
    for level in range(depth):
        reached = targets[np.repeat(levels == level, degrees)]
        levels[reached[levels[reached] < 0]] = level + 1
    assert_array_equal(dev.read(buffers[2], np.int32), levels)


def pendulums(dev: Device) -> None:
    n, steps = 1 << 15, 100
    angle = 6 * dev.uniform(n).astype(float) - 3
    d_angles, d_out = dev.upload(angle), dev.upload(angle)
    dev.time([dev.launch("pendulums", n // 256, 256, d_angles, d_out, n, steps)])
    speed = np.zeros(n)
    for _ in range(steps):
        speed -= 0.01 * (np.sin(angle) + 0.1 * speed * np.exp(-angle * angle))
        angle += 0.01 * speed
    assert_allclose(dev.read(d_out, np.float64), angle, rtol=0, atol=1e-11)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _trace(spheres: Array, pixels: Array, size: int) -> Array:
    y, x = np.divmod(pixels, size)
    direction = _unit(np.stack([2 * x / size - 1, 2 * y / size - 1, np.full(len(x), 1.5)], 1))
    origin, strength = np.zeros_like(direction), np.ones(len(x))
    for _ in range(4):
        offset = origin[:, None] - spheres[:, :3]
        b = (offset * direction[:, None]).sum(2)
        discriminant = b * b - (offset**2).sum(2) + spheres[:, 3] ** 2
        t = -b - np.sqrt(np.abs(discriminant))
        t[(discriminant <= 0) | (t < 0.01)] = np.inf
        hit = np.isfinite(t.min(1))
        origin[hit] += direction[hit] * t.min(1, keepdims=True)[hit]
        normal = _unit(origin[hit] - spheres[t.argmin(1)[hit], :3])
        direction[hit] -= 2 * normal * (normal * direction[hit]).sum(1, keepdims=True)
        strength[hit] *= 0.7
    return np.asarray(strength * (0.5 + 0.5 * direction[:, 1]))


def ray_tracer(dev: Device) -> None:
    size, count = 640, 48
    spheres = dev.uniform(4 * count).reshape(count, 4) * (12, 12, 4, 0.5) + (-6, -6, 8, 0.5)
    d_spheres, d_image = dev.upload(spheres.astype(np.float32)), dev.zeros(size * size)
    grid = size // 16, size // 8
    dev.time([dev.launch("ray_tracer", grid, (16, 8), d_spheres, count, d_image, size)])
    want = _trace(spheres, np.arange(size * size)[::7], size)
    is_near = np.abs(dev.read(d_image)[::7] - want) < 0.01
    assert is_near.mean() >= 0.99, "too many pixels differ"
