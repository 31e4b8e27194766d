"""The whole step as one jitted JAX function, with its state donated."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from peer import Peer, Start, serve
from workload import Workload

BETA1 = 0.9
BETA2 = 0.999
EPSILON = 1e-8
NORM_EPSILON = 1e-5
NORM_MOMENTUM = 0.1

# Each block's kernel [out, 3, 3, in], scale and shift; then each layer's weight [in, out] and bias.
Parameters = list[jax.Array]
Statistics = list[jax.Array]  # each block's mean and variance, [2, channels]


class State(NamedTuple):
    parameters: Parameters
    means: Parameters
    variances: Parameters
    steps: jax.Array
    running: Statistics


def block(
    x: jax.Array, parameters: Parameters, precision: str | None
) -> tuple[jax.Array, jax.Array]:
    """Channels are last. Also returns the batch's statistics."""
    kernel, scale, shift = parameters
    layout = ("NHWC", "OHWI", "NHWC")
    sums = jax.lax.conv_general_dilated(
        x, kernel.astype(x.dtype), (1, 1), "SAME", dimension_numbers=layout, precision=precision
    ).astype(jnp.float32)
    mean = sums.mean((0, 1, 2))
    variance = jnp.square(sums).mean((0, 1, 2)) - mean * mean  # both in one pass
    normal = (sums - mean) * (scale * jax.lax.rsqrt(variance + NORM_EPSILON)) + shift
    window = (1, 2, 2, 1)
    x = jax.nn.relu(normal).astype(x.dtype)
    pooled: jax.Array = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, window, window, "VALID")
    count = sums.size // mean.size
    return pooled, jnp.stack([mean, variance * count / (count - 1)])


class Jitted(Peer):
    def __init__(self, workload: Workload, start: Start) -> None:
        self.workload = workload
        self.device = jax.devices("cuda" if workload.on_gpu else "cpu")[workload.device_index]
        features = start.features.transpose(0, 2, 3, 1) if workload.channels else start.features
        self.features = jax.device_put(features, self.device)
        self.labels = jax.device_put(start.labels.astype("int32"), self.device)
        self.step = jax.jit(self.updated, donate_argnums=0)
        self.state = self.state_at(start)
        self.run(3)
        self.state = self.state_at(start)

    def state_at(self, start: Start) -> State:
        arrays = []
        for kernel, scale, shift in start.blocks:
            arrays += [kernel.transpose(0, 2, 3, 1).copy(order="C"), scale, shift]
        arrays += [array.T.copy(order="C") for layer in start.layers for array in layer]
        running = [jnp.zeros((2, count), device=self.device) for count in self.workload.channels]

        def on_device(factor: float) -> Parameters:
            return [jax.device_put(factor * array, self.device) for array in arrays]

        steps = jnp.zeros((), device=self.device)
        return State(on_device(1), on_device(0), on_device(0), steps, running)

    def loss(
        self, parameters: Parameters, x: jax.Array, labels: jax.Array
    ) -> tuple[jax.Array, Statistics]:
        dtype = jnp.bfloat16 if self.workload.precision == "bf16" else jnp.float32
        # On a GPU, the default precision of an fp32 product is TF32.
        precision = "highest" if self.workload.precision == "fp32" else None
        x = x.astype(dtype)
        statistics: Statistics = []
        for _ in self.workload.channels:
            x, measured = block(x, parameters[:3], precision)
            statistics.append(measured)
            parameters = parameters[3:]
        x = x.reshape(len(x), -1)
        for index in range(0, len(parameters), 2):
            weight, bias = (array.astype(dtype) for array in parameters[index : index + 2])
            x = jnp.dot(jax.nn.relu(x) if index > 0 else x, weight, precision=precision) + bias
        log_chances = jax.nn.log_softmax(x.astype(jnp.float32))
        # A mask fuses into the softmax's kernels, where a gather would need a scatter in backward.
        labelled = labels[:, None] == jnp.arange(x.shape[1])
        return -jnp.where(labelled, log_chances, 0).sum() / x.shape[0], statistics

    def updated(self, state: State, x: jax.Array, labels: jax.Array) -> tuple[State, jax.Array]:
        differentiated = jax.value_and_grad(self.loss, has_aux=True)
        (loss, statistics), gradients = differentiated(state.parameters, x, labels)
        running = [
            old + NORM_MOMENTUM * (measured - old)
            for old, measured in zip(state.running, statistics, strict=True)
        ]
        rate = self.workload.learning_rate
        new = State([], [], [], state.steps + 1, running)
        step_size = rate / (1 - BETA1**new.steps)
        variance_correction = 1 / (1 - BETA2**new.steps)
        for parameter, mean, variance, gradient in zip(*state[:3], gradients, strict=True):
            new.means.append(BETA1 * mean + (1 - BETA1) * gradient)
            new.variances.append(BETA2 * variance + (1 - BETA2) * gradient * gradient)
            spread = jnp.sqrt(new.variances[-1] * variance_correction) + EPSILON
            decayed = parameter * (1 - rate * self.workload.weight_decay)
            new.parameters.append(decayed - step_size * new.means[-1] / spread)
        return new, loss

    def run(self, steps: int) -> None:
        step, state, features, labels = self.step, self.state, self.features, self.labels
        for _ in range(steps):
            state, self.latest_loss = step(state, features, labels)
        state.steps.block_until_ready()
        self.state = state

    def step_with_loss(self) -> float:
        self.run(1)
        return float(self.latest_loss)


if __name__ == "__main__":
    serve({"jax.jit": Jitted}, f"JAX {jax.__version__}")
