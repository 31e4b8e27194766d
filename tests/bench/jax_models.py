"""The networks that JAX competes on. Their weights come in the order of dpar's, in models.c.

A kernel is [out, height, width, in], and a linear layer's weight [in, out].
"""

from collections.abc import Callable, Iterator

import jax
import jax.numpy as jnp
from workload import RESIDUAL_BLOCKS, Workload

NORM_EPSILON = 1e-5

Statistics = list[jax.Array]  # each BatchNorm's mean and variance, [2, channels]


class Forward:
    """One pass. Each layer takes its weights from the iterator."""

    def __init__(self, workload: Workload, weights: Iterator[jax.Array], key: jax.Array) -> None:
        self.workload = workload
        self.weights = weights
        self.key = key
        self.statistics: Statistics = []
        # On a GPU, the default precision of an fp32 product is TF32.
        self.precision = "highest" if workload.precision == "fp32" else None

    def linear(self, x: jax.Array) -> jax.Array:
        weight, bias = (next(self.weights).astype(x.dtype) for _ in range(2))
        return jnp.dot(x, weight, precision=self.precision) + bias

    def normalise(
        self, x: jax.Array, axes: tuple[int, ...]
    ) -> tuple[jax.Array, jax.Array, jax.Array]:
        """Also returns the mean and the variance."""
        scale, shift = next(self.weights), next(self.weights)
        wide = x.astype(jnp.float32)
        mean = wide.mean(axes, keepdims=True)
        variance = jnp.square(wide).mean(axes, keepdims=True) - mean * mean  # both in one pass
        normal = (wide - mean) * (scale * jax.lax.rsqrt(variance + NORM_EPSILON)) + shift
        return normal.astype(x.dtype), mean.ravel(), variance.ravel()

    def layer_norm(self, x: jax.Array) -> jax.Array:
        return self.normalise(x, (1,))[0]

    def dropout(self, x: jax.Array, number: int) -> jax.Array:
        if self.workload.dropout == 0:
            return x
        keep = 1 - self.workload.dropout
        kept = jax.random.bernoulli(jax.random.fold_in(self.key, number), keep, x.shape)
        return jnp.where(kept, x / keep, 0)

    def block(self, x: jax.Array) -> jax.Array:
        """A convolution, BatchNorm, ReLU and max pooling. Channels are last."""
        kernel = next(self.weights).astype(x.dtype)
        layout = ("NHWC", "OHWI", "NHWC")
        x = jax.lax.conv_general_dilated(
            x, kernel, (1, 1), "SAME", dimension_numbers=layout, precision=self.precision
        )
        x, mean, variance = self.normalise(x, (0, 1, 2))
        count = x.size // mean.size
        self.statistics.append(jnp.stack([mean, variance * count / (count - 1)]))
        window = (1, 2, 2, 1)
        x = jax.nn.relu(x)
        pooled: jax.Array = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, window, window, "VALID")
        return pooled

    def mlp(self, x: jax.Array) -> jax.Array:
        for _ in self.workload.widths[2:]:
            x = jax.nn.relu(self.linear(x))
        return self.linear(x)

    def cnn(self, x: jax.Array) -> jax.Array:
        for _ in self.workload.channels:
            x = self.block(x)
        return self.mlp(x.reshape(len(x), -1))

    def residual_mlp(self, x: jax.Array) -> jax.Array:
        x = self.linear(x)
        for number in range(RESIDUAL_BLOCKS):
            hidden = jax.nn.gelu(self.linear(self.layer_norm(x)), approximate=False)
            x = x + self.dropout(self.linear(hidden), number)
        return self.linear(self.layer_norm(x))


MODELS: dict[str, Callable[[Forward, jax.Array], jax.Array]] = {
    "mlp": Forward.mlp,
    "cnn": Forward.cnn,
    "residual-mlp": Forward.residual_mlp,
}
