"""Real-time iteration: one warm-started Gauss-Newton step a period, on a condensed QP."""

from collections.abc import Callable, Sequence
from typing import Any

import casadi as ca
import numpy as np
from numpy.typing import NDArray

from tabv.onboard.signals import Array

STEPS = 20
STEP_S = 0.05
PERIOD_S = 0.01

Dynamics = Callable[[ca.SX, ca.SX, ca.SX, float], ca.SX]

# The first steps cannot undo a limit that a bump has already broken, so they are left free.
_LIMITED_STEPS = np.arange(3, STEPS, 2)


class Call:
    """A CasADi function bound to flat NumPy arrays, which spares a conversion on every call."""

    def __init__(self, function: ca.Function) -> None:
        self._buffer: Any  # its stubs describe the C++ signatures, not Python's
        self._buffer, self._run = function.buffer()
        self.inputs, self.outputs = {}, {}
        for index, name in enumerate(function.name_in()):
            self.inputs[name] = np.full(function.nnz_in(index), function.default_in(index))
            self._buffer.set_arg(index, self.inputs[name].data)
        for index, name in enumerate(function.name_out()):
            self.outputs[name] = np.zeros(function.nnz_out(index))
            self._buffer.set_res(index, self.outputs[name].data)

    def __call__(self, **inputs: Array) -> dict[str, Array]:
        """The outputs are overwritten by the next call."""
        for name, value in inputs.items():
            self.inputs[name][:] = value.ravel()
        self._run()
        return self.outputs

    @property
    def succeeded(self) -> bool:
        return bool(self._buffer.stats()["success"])


class RealTimeIteration:
    """Minimises weighted squared errors of state and command, within bounds on both.

    `state_weights` has a row for each step. `state_limits` bounds the size of some states.
    """

    def __init__(
        self,
        dynamics: Dynamics,
        disturbances: int,
        state_weights: Array,
        command_weights: Sequence[float],
        command_bounds: tuple[Sequence[float], Sequence[float]],
        state_limits: dict[int, float],
    ) -> None:
        states, commands = state_weights.shape[1], len(command_weights)
        self._rollout, self._jacobian_places = _linearised_rollout(
            dynamics, states, commands, disturbances
        )
        self._jacobians = np.zeros((STEPS, states, states + commands))
        self._sensitivity = np.zeros((STEPS, states, STEPS * commands))
        self._weighed = np.flatnonzero(state_weights)
        self._state_weights = state_weights.ravel()[self._weighed]
        self._command_curvature = np.tile(command_weights, STEPS) ** 2
        self._low, self._high = (np.tile(bound, STEPS) for bound in command_bounds)
        self._limited = (_LIMITED_STEPS[:, None] * states + list(state_limits)).ravel()
        self._limits = np.tile(list(state_limits.values()), len(_LIMITED_STEPS))
        size = STEPS * commands
        shapes = {
            "h": ca.Sparsity.dense(size, size),
            "a": ca.Sparsity.dense(len(self._limits), size),
        }
        self._qp = Call(ca.conic("qp", "daqp", shapes, {"error_on_fail": False}))
        self.plan = np.zeros((STEPS, commands))

    def iterate(
        self, state: Array, disturbance: Array, wanted_states: Array, wanted_commands: Array
    ) -> Array:
        """Move the plan on by one period, improve it, and return its first command."""
        self.plan[:-1] += (self.plan[1:] - self.plan[:-1]) * (PERIOD_S / STEP_S)
        plan = self.plan.reshape(-1)
        rollout = self._rollout(state=state, plan=plan, disturbance=disturbance)
        sensitivity = self._condense(rollout["jacobians"])
        predicted = rollout["states"]

        slopes = sensitivity[self._weighed] * self._state_weights[:, None]
        errors = (predicted - wanted_states.ravel())[self._weighed] * self._state_weights
        hessian = slopes.T @ slopes
        hessian.flat[:: len(plan) + 1] += self._command_curvature
        change = self._qp(
            h=hessian,
            g=errors @ slopes + self._command_curvature * (plan - wanted_commands.ravel()),
            a=sensitivity[self._limited].T,  # CasADi stores by column
            lba=-self._limits - predicted[self._limited],
            uba=self._limits - predicted[self._limited],
            lbx=self._low - plan,
            ubx=self._high - plan,
        )["x"]
        if self._qp.succeeded and np.isfinite(change).all():
            plan[:] = (plan + change).clip(self._low, self._high)
        else:
            self.plan[:] = wanted_commands  # linearise afresh, about a calm plan
        return self.plan[0].copy()

    def _condense(self, nonzeros: Array) -> Array:
        """The derivative of every predicted state with respect to every planned command."""
        self._jacobians.reshape(STEPS, -1)[:, self._jacobian_places] = nonzeros.reshape(STEPS, -1)
        states, commands = self._sensitivity.shape[1], self.plan.shape[1]
        for k, (jacobian, row) in enumerate(zip(self._jacobians, self._sensitivity, strict=True)):
            if k:
                np.matmul(jacobian[:, :states], self._sensitivity[k - 1], out=row)
            row[:, k * commands : (k + 1) * commands] = jacobian[:, states:]
        return self._sensitivity.reshape(STEPS * states, -1)


def _linearised_rollout(
    dynamics: Dynamics, states: int, commands: int, disturbances: int
) -> tuple[Call, NDArray[np.intp]]:
    """The horizon as one expression, and where each step's Jacobian has its nonzeros."""
    state, command = ca.SX.sym("state", states), ca.SX.sym("command", commands)
    disturbance = ca.SX.sym("disturbance", disturbances)
    after = dynamics(state, command, disturbance, STEP_S)
    jacobian = ca.jacobian(after, ca.vertcat(state, command))
    outputs = [ca.densify(after), jacobian.nz[:]]
    stage = ca.Function("stage", [state, command, disturbance], outputs, {"cse": True})
    plan = ca.SX.sym("plan", commands, STEPS)
    rollout = ca.Function(
        "rollout",
        [state, plan, disturbance],
        list(stage.mapaccum(STEPS)(state, plan, disturbance)),
        ["state", "plan", "disturbance"],
        ["states", "jacobians"],
    )
    return Call(rollout), np.ravel_multi_index(jacobian.sparsity().get_triplet(), jacobian.shape)
