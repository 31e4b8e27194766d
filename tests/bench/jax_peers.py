"""The whole step as one jitted JAX function, with its state donated."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from peer import Peer, Start, serve
from workload import Workload

BETA1 = 0.9
BETA2 = 0.999
EPSILON = 1e-8

Parameters = list[jax.Array]  # each layer's weight [in, out], then its bias


class State(NamedTuple):
    parameters: Parameters
    means: Parameters
    variances: Parameters
    steps: jax.Array


class Jitted(Peer):
    def __init__(self, workload: Workload, start: Start) -> None:
        self.workload = workload
        self.device = jax.devices("cuda" if workload.on_gpu else "cpu")[workload.device_index]
        self.features = jax.device_put(start.features, self.device)
        self.labels = jax.device_put(start.labels.astype("int32"), self.device)
        self.step = jax.jit(self.updated, donate_argnums=0)
        self.state = self.state_at(start)
        self.run(3)
        self.state = self.state_at(start)

    def state_at(self, start: Start) -> State:
        arrays = [array.T.copy(order="C") for layer in start.layers for array in layer]

        def on_device(factor: float) -> Parameters:
            return [jax.device_put(factor * array, self.device) for array in arrays]

        return State(on_device(1), on_device(0), on_device(0), jnp.zeros((), device=self.device))

    def loss(self, parameters: Parameters, x: jax.Array, labels: jax.Array) -> jax.Array:
        dtype = jnp.bfloat16 if self.workload.precision == "bf16" else jnp.float32
        # On a GPU, the default precision of an fp32 product is TF32.
        precision = "highest" if self.workload.precision == "fp32" else None
        x = x.astype(dtype)
        for index in range(0, len(parameters), 2):
            weight, bias = (array.astype(dtype) for array in parameters[index : index + 2])
            x = jnp.dot(jax.nn.relu(x) if index > 0 else x, weight, precision=precision) + bias
        log_chances = jax.nn.log_softmax(x.astype(jnp.float32))
        # A mask fuses into the softmax's kernels, where a gather would need a scatter in backward.
        labelled = labels[:, None] == jnp.arange(x.shape[1])
        return -jnp.where(labelled, log_chances, 0).sum() / x.shape[0]

    def updated(self, state: State, x: jax.Array, labels: jax.Array) -> tuple[State, jax.Array]:
        loss, gradients = jax.value_and_grad(self.loss)(state.parameters, x, labels)
        rate = self.workload.learning_rate
        new = State([], [], [], state.steps + 1)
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
