"""A small residual time-delay network, with its gradients and an Adam trainer."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.core.arrays import Array, Arrays

DILATIONS = (1, 2, 4, 8, 12, 1)

# Takes the outputs for a batch and returns the loss's gradient with respect to them.
LossGradient = Callable[[Array], Array]


@dataclass(frozen=True)
class Tdnn:
    """A time-delay network from (batch, steps, inputs) to (batch, steps, outputs)."""

    weights: Arrays

    @classmethod
    def random(cls, inputs: int, width: int, outputs: int, rng: np.random.Generator) -> Self:
        shapes = {"in": (inputs, width), "out": (width, outputs)}
        shapes |= {f"layer{index}": (3 * width, width) for index in range(len(DILATIONS))}
        weights = {}
        for name, (rows, columns) in shapes.items():
            weights[name] = rng.normal(0, 0.5 / rows**0.5, (rows, columns)).astype(np.float32)
            weights[f"{name}_bias"] = np.zeros(columns, np.float32)
        return cls(weights)

    def __call__(self, inputs: Array) -> Array:
        return self._forward(inputs)[0]

    def gradients(self, inputs: Array, loss_gradient: LossGradient) -> dict[str, Array]:
        outputs, tape = self._forward(inputs)
        gradients = {}

        def through(name: str, upstream: Array) -> Array:
            flat = _flat(upstream)
            gradients[name] = _flat(tape[name]).T @ flat
            gradients[f"{name}_bias"] = flat.sum(axis=0)
            downstream: Array = (flat @ self.weights[name].T).reshape(tape[name].shape)
            return downstream

        hidden = through("out", loss_gradient(outputs).astype(outputs.dtype))
        for index, dilation in reversed(list(enumerate(DILATIONS))):
            spread = through(f"layer{index}", hidden * (tape[f"active{index}"] > 0))
            past, present, future = np.split(spread, 3, axis=2)
            hidden += present
            hidden[:, :-dilation] += past[:, dilation:]
            hidden[:, dilation:] += future[:, :-dilation]
        through("in", hidden * (tape["active"] > 0))
        return gradients

    def _forward(self, inputs: Array) -> tuple[Array, dict[str, Array]]:
        tape = {}

        def affine(name: str, values: Array) -> Array:
            tape[name] = values
            flat: Array = _flat(values) @ self.weights[name] + self.weights[f"{name}_bias"]
            return flat.reshape(*values.shape[:2], -1)

        hidden = tape["active"] = np.maximum(affine("in", inputs), 0)
        for index, dilation in enumerate(DILATIONS):
            active = np.maximum(affine(f"layer{index}", _with_context(hidden, dilation)), 0)
            tape[f"active{index}"] = active
            hidden = hidden + active
        return affine("out", hidden), tape


def train(
    network: Tdnn, batches: Iterable[tuple[Array, LossGradient]], steps: int, *, rate: float = 2e-3
) -> Tdnn:
    """Train a copy by AdamW, with a short warm-up and a cosine decay over `steps` batches."""
    weights = {name: array.copy() for name, array in network.weights.items()}
    first = {name: np.zeros_like(array) for name, array in weights.items()}
    second = {name: np.zeros_like(array) for name, array in weights.items()}
    trained = Tdnn(weights)
    for step, (inputs, loss_gradient) in zip(range(1, steps + 1), batches, strict=False):
        pace = float(rate * min(1, step / 200) * (1 + np.cos(np.pi * step / steps)) / 2)
        for name, gradient in trained.gradients(inputs, loss_gradient).items():
            first[name] += 0.1 * (gradient - first[name])
            second[name] += 0.01 * (gradient**2 - second[name])
            spread = np.sqrt(second[name] / (1 - 0.99**step)) + 1e-8
            weights[name] -= pace * (first[name] / (1 - 0.9**step) / spread + 0.05 * weights[name])
    return trained


def _flat(values: Array) -> Array:
    return values.reshape(-1, values.shape[-1])


def _with_context(hidden: Array, dilation: int) -> Array:
    """Stack each step with those `dilation` before and after it; zeros beyond the ends."""
    batch, steps, width = hidden.shape
    stacked = np.zeros((batch, steps, 3 * width), hidden.dtype)
    stacked[:, dilation:, :width] = hidden[:, :-dilation]
    stacked[:, :, width : 2 * width] = hidden
    stacked[:, :-dilation, 2 * width :] = hidden[:, dilation:]
    return stacked
