"""Rewrites of the network's ONNX graph. Places are found by structure, never by name."""

from collections.abc import Iterable, Sequence

import numpy as np
import onnx
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from balsas.core.arrays import Array
from balsas.methods.neural.probe import CHUNK_FRAMES, STRIDE

_MIN_QUANTIZED_WEIGHTS = 1000
_FAR = 1e30


class UnknownStructureError(Exception):
    """The graph is not a CAM++ network."""


def split_at_pooling(model: ModelProto) -> tuple[ModelProto, ModelProto]:
    """Split CAM++ into a trunk (chunk to frames) and a tail (pooling statistics to embedding)."""
    graph = _plain(model).graph
    producers, weights = _producers(graph), {tensor.name: tensor for tensor in graph.initializer}

    def source(name: str, kind: str) -> NodeProto:
        if name not in producers or producers[name].op_type != kind:
            raise UnknownStructureError
        return producers[name]

    # A context gate sees the mean of the input plus the mean of its 2 s segment. In a chunk
    # of 2 s the two are equal, which removes the pooling and some twenty shape operations.
    gates = [node for node in graph.node if node.op_type == "Sigmoid"]
    for gate in gates:
        hidden = source(source(gate.input[0], "Conv").input[0], "Relu")
        first = source(hidden.input[0], "Conv")
        first.input[0] = source(source(first.input[0], "Add").input[0], "ReduceMean").output[0]
        doubled = 2 * numpy_helper.to_array(weights[first.input[1]])
        first.input[1] = f"{first.output[0]}#doubled"
        graph.initializer.append(numpy_helper.from_array(doubled, first.input[1]))

    joins = [node for node in graph.node if node.op_type == "Concat" and len(node.input) == 2]
    pooling = [node for node in joins if _kinds(node.input, producers) == ["ReduceMean", "Sqrt"]]
    if not gates or len(pooling) != 1:
        raise UnknownStructureError
    frames = producers[pooling[0].input[0]].input[0]
    return (
        _as_images(_extract(model, graph, graph.input[0].name, [frames])),
        _extract(model, graph, pooling[0].output[0], [graph.output[0].name]),
    )


def expose_activations(trunk: ModelProto) -> ModelProto:
    """The trunk with an output for each activation that `quantize` needs the range of."""
    return _extract(trunk, trunk.graph, trunk.graph.input[0].name, _quantized_inputs(trunk))


def quantize(trunk: ModelProto, peaks: Array, means: Array, *, levels: int) -> ModelProto:
    """Quantise to 8-bit weights per output channel, and inputs of `levels` steps to their peak.

    `means` holds every input channel's usual value, one activation after another.
    """
    graph = _plain(trunk).graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    heavy = {node.output[0] for node in _heavy_convolutions(trunk)}
    normalised = {node.input[0] for node in graph.node if node.op_type == "BatchNormalization"}
    names = _quantized_inputs(trunk)
    if len(names) != len(peaks):
        raise UnknownStructureError
    steps = dict(zip(names, peaks / levels, strict=True))

    widths = {node.input[0]: weights[node.input[1]].dims[1] for node in _heavy_convolutions(trunk)}
    usual = dict(
        zip(names, np.split(means, np.cumsum([widths[name] for name in names])[:-1]), strict=True)
    )

    def constants(name: str, *arrays: Array) -> list[str]:
        tensors = [numpy_helper.from_array(array, f"{name}#{i}") for i, array in enumerate(arrays)]
        graph.initializer.extend(tensors)
        return [tensor.name for tensor in tensors]

    nodes = []
    for node in graph.node:
        source = node.input[0] if node.input else ""
        # A residual sum reads the rounded values too, so that they are stored only once.
        if node.output[0] in heavy or node.op_type == "Add":
            node.input[:] = [f"{name}#rounded" if name in steps else name for name in node.input]
        if node.output[0] in heavy:
            name = f"{node.output[0]}#weights"
            parts = constants(
                name, *_round_weights(numpy_helper.to_array(weights[node.input[1]]), usual[source])
            )
            nodes.append(helper.make_node("DequantizeLinear", parts, [name], axis=0))
            node.input[1] = name
        nodes.append(node)
        if (name := node.output[0]) in heavy & normalised:
            # A clip that clips nothing. Without it OpenVINO miscomputes the normalisation.
            node.output[0] = f"{name}#sums"
            limit = constants(name, np.array(-_FAR, np.float32))
            nodes.append(helper.make_node("Clip", [node.output[0], *limit], [name]))
        if name in steps:
            scale = constants(name, np.array(steps[name], np.float32), np.array(0, np.uint8))
            nodes += [
                helper.make_node("QuantizeLinear", [name, *scale], [f"{name}#bytes"]),
                helper.make_node(
                    "DequantizeLinear", [f"{name}#bytes", *scale], [f"{name}#rounded"]
                ),
            ]
    rewritten = helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
    return _extract(trunk, rewritten, graph.input[0].name, [graph.output[0].name])


def _as_images(trunk: ModelProto) -> ModelProto:
    """Rewrite 1-D convolutions as 2-D ones of height 1, the runtimes' quickest layout."""
    graph, nodes = trunk.graph, []
    weights = {tensor.name: tensor for tensor in graph.initializer}
    convolutions = [node for node in graph.node if node.op_type == "Conv"]
    flat = [node for node in convolutions if len(weights[node.input[1]].dims) == 3]
    for name in {node.input[1] for node in flat}:
        weights[name].dims.insert(2, 1)
    for attribute in (attribute for node in flat for attribute in node.attribute):
        if attribute.name == "pads":
            attribute.ints[:] = 0, attribute.ints[0], 0, attribute.ints[1]
        elif attribute.ints:
            attribute.ints.insert(0, 1)
    if not flat:
        raise UnknownStructureError
    graph.initializer.append(numpy_helper.from_array(np.array([2]), "#row"))
    for node in graph.node:
        if node.output == flat[0].output:
            nodes.append(helper.make_node("Unsqueeze", [node.input[0], "#row"], ["#image"]))
            node.input[0] = "#image"
        if node.op_type == "ReduceMean":
            window = [1, CHUNK_FRAMES // STRIDE]
            node = helper.make_node("AveragePool", node.input[:1], node.output, kernel_shape=window)
        nodes.append(node)
    nodes.append(helper.make_node("Squeeze", [graph.output[0].name, "#row"], ["#frames"]))
    rewritten = helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
    return _extract(trunk, rewritten, graph.input[0].name, ["#frames"])


def _round_weights(weights: Array, means: Array) -> tuple[Array, Array, Array]:
    """Round so that the errors, weighted by their inputs' means, cancel in each output.

    Rectified inputs are never negative, so plain rounding would leave every output a bias.
    """
    rows = weights.reshape(len(weights), -1)
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / 127
    exact = rows / scales[:, None]
    rounded = np.round(exact)
    usual = np.repeat(means.astype(float), rows.shape[1] // len(means))
    errors = rounded - exact
    bias = errors @ usual
    # Turn the roundings that caused the bias, nearest to a tie first, until it is gone.
    direction = np.sign(bias)[:, None]
    order = np.argsort(-errors * direction, axis=1)
    turn = np.cumsum(usual[order], axis=1) - usual[order] / 2 < np.abs(bias)[:, None]
    np.put_along_axis(rounded, order, np.take_along_axis(rounded, order, 1) - turn * direction, 1)
    integers = rounded.clip(-127, 127).astype(np.int8).reshape(weights.shape)
    return integers, scales.astype(np.float32), np.zeros(len(weights), np.int8)


def _heavy_convolutions(trunk: ModelProto) -> list[NodeProto]:
    """Return the convolutions with many weights and a rectified input, except in context gates."""
    graph = trunk.graph
    sizes = {tensor.name: np.prod(tensor.dims) for tensor in graph.initializer}
    producers = _producers(graph)
    in_gates = set()
    for gate in (node for node in graph.node if node.op_type == "Sigmoid"):
        hidden = producers[producers[gate.input[0]].input[0]]
        in_gates |= {gate.input[0], hidden.input[0]}
    return [
        node
        for node in graph.node
        if node.op_type == "Conv"
        and sizes.get(node.input[1], 0) >= _MIN_QUANTIZED_WEIGHTS
        and node.output[0] not in in_gates
    ]


def _quantized_inputs(trunk: ModelProto) -> list[str]:
    return list(dict.fromkeys(node.input[0] for node in _heavy_convolutions(trunk)))


def _producers(graph: onnx.GraphProto) -> dict[str, NodeProto]:
    return {output: node for node in graph.node for output in node.output}


def _kinds(names: Iterable[str], producers: dict[str, NodeProto]) -> list[str]:
    return [producers[name].op_type if name in producers else "" for name in names]


def _plain(model: ModelProto) -> ModelProto:
    """A copy without the Identity nodes by which exporters share equal weights."""
    copy = ModelProto()
    copy.CopyFrom(model)
    aliases: dict[str, str] = {}
    for node in copy.graph.node:
        node.input[:] = [aliases.get(name, name) for name in node.input]
        if node.op_type == "Identity":
            aliases[node.output[0]] = node.input[0]
    return copy


def _extract(
    model: ModelProto, graph: onnx.GraphProto, start: str, ends: Sequence[str]
) -> ModelProto:
    """The part of `graph` that computes `ends` from `start`."""
    needed, nodes = set(ends), []
    for node in reversed(graph.node):
        if start not in node.output and needed.intersection(node.output):
            nodes.append(node)
            needed.update(node.input)

    def declare(name: str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, None)

    part = helper.make_graph(
        nodes[::-1],
        graph.name,
        [value for value in graph.input if value.name == start] or [declare(start)],
        [declare(name) for name in ends],
        [tensor for tensor in graph.initializer if tensor.name in needed],
    )
    return helper.make_model(part, opset_imports=model.opset_import, ir_version=model.ir_version)
