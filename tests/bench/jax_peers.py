"""The whole step as one jitted JAX function, with its state donated."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax_models import MODELS, Forward, Statistics
from peer import Floats, Maker, Peer, Start, serve
from workload import Workload

BETA1 = 0.9
BETA2 = 0.999
EPSILON = 1e-8
CLIP_EPSILON = 1e-6
NORM_MOMENTUM = 0.1

Parameters = list[jax.Array]


class State(NamedTuple):
    parameters: Parameters
    means: Parameters
    variances: Parameters
    steps: jax.Array
    running: Statistics


def start_device(workload: Workload) -> jax.Device:
    return jax.devices("cuda" if workload.on_gpu else "cpu")[workload.device_index]


def laid_out(weight: Floats) -> Floats:
    """As jax_models.py takes it."""
    return (weight.transpose(0, 2, 3, 1) if weight.ndim == 4 else weight.T).copy(order="C")


def clipped(gradients: Parameters, limit: float) -> Parameters:
    norm = jnp.sqrt(sum(jnp.square(gradient).sum() for gradient in gradients))
    scale = jnp.minimum(1, limit / (norm + CLIP_EPSILON))
    return [scale * gradient for gradient in gradients]


class Jitted(Peer):
    def __init__(self, workload: Workload, start: Start, generator: str) -> None:
        self.workload = workload
        self.start = start
        self.generator = generator
        self.device = start_device(workload)
        features = start.features.transpose(0, 2, 3, 1) if workload.side else start.features
        self.features = jax.device_put(features, self.device)
        self.labels = jax.device_put(start.labels.astype("int32"), self.device)
        self.step = jax.jit(self.updated, donate_argnums=0)
        self.state = self.first_state()

    def warm_up(self) -> None:
        self.run(2)
        self.state = self.first_state()

    def first_state(self) -> State:
        arrays = [laid_out(weight) for weight in self.start.weights.values()]
        running = [jnp.zeros((2, count), device=self.device) for count in self.workload.channels]

        def on_device(factor: float) -> Parameters:
            return [jax.device_put(factor * array, self.device) for array in arrays]

        steps = jnp.zeros((), device=self.device)
        return State(on_device(1), on_device(0), on_device(0), steps, running)

    def loss(
        self, parameters: Parameters, x: jax.Array, labels: jax.Array, key: jax.Array
    ) -> tuple[jax.Array, Statistics]:
        forward = Forward(self.workload, iter(parameters), key)
        dtype = jnp.bfloat16 if self.workload.precision == "bf16" else jnp.float32
        x = MODELS[self.workload.model](forward, x.astype(dtype))
        log_chances = jax.nn.log_softmax(x.astype(jnp.float32))
        # A mask fuses into the softmax's kernels, where a gather would need a scatter in backward.
        labelled = labels[:, None] == jnp.arange(x.shape[1])
        return -jnp.where(labelled, log_chances, 0).sum() / x.shape[0], forward.statistics

    def updated(self, state: State, x: jax.Array, labels: jax.Array) -> tuple[State, jax.Array]:
        key = jax.random.key(state.steps.astype(jnp.uint32), impl=self.generator)
        differentiated = jax.value_and_grad(self.loss, has_aux=True)
        (loss, statistics), gradients = differentiated(state.parameters, x, labels, key)
        if self.workload.clip_norm:
            gradients = clipped(gradients, self.workload.clip_norm)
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

    def costs(self) -> dict[str, float]:
        """What XLA laid out for the step, since the process holds other workloads too."""
        sizes = self.step.lower(self.state, self.features, self.labels).compile().memory_analysis()
        if sizes is None:
            return {}
        results = sizes.output_size_in_bytes - sizes.alias_size_in_bytes
        return {
            "peak_memory_bytes": sizes.argument_size_in_bytes + sizes.temp_size_in_bytes + results
        }


# Either generator of dropout masks may be the faster.
MAKERS: dict[str, Maker] = {
    "jax.jit": partial(Jitted, generator="threefry2x32"),
    "jax.jit+rbg": partial(Jitted, generator="unsafe_rbg"),
}

if __name__ == "__main__":
    serve(MAKERS, start_device, f"JAX {jax.__version__}")
