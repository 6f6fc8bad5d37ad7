"""Trained networks as ONNX files that carry their contract."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tabv.onboard import model
from tabv.onboard.observation import POLICY_TERMS, ActionScale, Tensor, term_slices
from tabv.train.actor import OBSERVATION_SIZE, Layers, act
from tabv.train.run import Run

OPSET, IR_VERSION = 17, 8  # old enough for the onnxruntime and TensorRT of JetPack 5
PROBES = 6


class Graph:
    """Collects nodes. An operand is the name of a tensor, or an array that becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *operands: str | Tensor, **attributes: object) -> str:
        names = [x if isinstance(x, str) else self._constant(x) for x in operands]
        output = f"{kind.lower()}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))  # type: ignore[arg-type]
        return output

    def mlp(self, layers: Layers, signal: str) -> str:
        """The twin of `actor.forward`."""
        for layer in layers[:-1]:
            signal = self.op("Elu", self.op("Gemm", signal, *layer))
        return self.op("Gemm", signal, *layers[-1])

    def save(
        self,
        run: Run,
        path: Path,
        role: str,
        network: Callable[..., Tensor],
        examples: dict[str, Tensor],
    ) -> None:
        """The last node is the output. `network` answers `examples` of each input as probes."""
        cases = list(zip(*examples.values(), strict=True))[:PROBES]
        answers = [np.asarray(network(*case)) for case in cases]
        contract = model.Contract(
            format_version=model.FORMAT_VERSION,
            role=role,
            layout=model.SELECTOR_LAYOUT if role == "selector" else model.POLICY_LAYOUT,
            action_scale=ActionScale.of(run.airframe),
            airframe=run.airframe,
            command=run.command,
            commit=run.commit,
            probes=[
                model.Probe(inputs=[np.ravel(x).tolist() for x in case], output=y.ravel().tolist())
                for case, y in zip(cases, answers, strict=True)
            ],
        )
        self._nodes[-1].output[0] = output = "p_modes" if role == "selector" else "action"
        inputs = [_declare(name, x) for name, x in zip(examples, cases[0], strict=True)]
        graph = helper.make_graph(
            self._nodes, role, inputs, [_declare(output, answers[0])], self._constants
        )
        opsets = [helper.make_opsetid("", OPSET)]
        proto = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        helper.set_model_props(proto, {model.CONTRACT_KEY: contract.model_dump_json()})
        onnx.checker.check_model(proto, full_check=True)
        run.write(path, proto.SerializeToString())
        model.Model(path, role, run.airframe, "cpu")  # loads as on the robot, and meets its probes

    def _constant(self, value: Tensor) -> str:
        array = np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name


def export_policy(run: Run, role: str, layers: Layers) -> None:
    """`layers` are normalised, so the file takes the raw observation."""
    graph = Graph()
    graph.op("Tanh", graph.mlp(layers, "observation"))
    observations = np.random.default_rng(0).normal(0.0, 0.03, (PROBES, 1, OBSERVATION_SIZE))
    observations[..., term_slices(POLICY_TERMS)["rotation"]] += np.eye(3).ravel()
    examples = {"observation": observations.round(4)}
    graph.save(run, run.out / f"{role}.onnx", role, partial(act, layers), examples)


def _declare(name: str, example: Tensor) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, example.shape)
