import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

import balsas
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.core.arrays import unnest
from balsas.core.method import Band, Compute
from balsas.formats.npz import read_npz
from balsas.learn.vectors import cosine
from balsas.methods.neural import cache, runtimes
from balsas.methods.neural.download import find_model
from balsas.methods.neural.embedders import cut_chunks, network_input
from balsas.methods.neural.network import Network
from balsas.methods.neural.probe import probe_chunk
from balsas.parameters import parameter_file
from balsas.pipeline.systems import open_system
from support import CALL, INTERVIEW, RATE, STRANGER, run_balsas, samples_of


def neural(exact):
    return open_system("neural", None, None, Compute(exact=exact)).analyser.methods[Band.WIDE]


@given(st.integers(50, 4000))
def test_chunks_answer_for_each_frame_once(length):
    piece = np.arange(length)[:, None]
    cuts = list(cut_chunks(piece))
    owned = np.concatenate([chunk[0, ::2, 0][own] for chunk, _, own in cuts])
    assert {chunk.shape for chunk, *_ in cuts} == {(1, 200, 1)}
    assert owned[0] == 0 and owned[-1] >= length - 3
    assert set(np.diff(owned)) <= {1, 2, 3}


def test_one_chunk_gives_what_the_untouched_graph_gives(network):
    speech = read_recording(as_source((samples_of(INTERVIEW)[:32_240], RATE))).distinct[0]
    expected = runtimes.OnnxSession(network.read_bytes())(next(network_input(speech))[None])
    assert cosine(neural(exact=True).extract(speech)["vector"], expected) > 0.99999


def test_reduced_precision_stays_close(network):
    speech = read_recording(as_source(CALL)).distinct[0]
    exact, fast = (neural(exact).extract(speech)["vector"] for exact in (True, False))
    assert cosine(exact, fast) > 0.995


def test_the_int8_graph_passes_its_check(network):
    """Or the slower graph would take its place, unnoticed."""
    arrays = read_npz(parameter_file("neural"), "system")[1]
    activations = unnest("wide/method/activations", arrays)
    assert activations and Network(find_model())._load(runtimes.OpenVino(), activations, 1, 1)


def test_a_miscompiled_graph_is_not_used(network, monkeypatch):
    monkeypatch.setattr(runtimes.OpenVino, "compile", lambda *_: b"graph")
    noise = np.random.default_rng(0).random((1, 512, 100), np.float32)
    monkeypatch.setattr(runtimes.OpenVino, "load", lambda *_: lambda chunk: noise)
    monkeypatch.setattr(runtimes.OpenVino, "identity", "broken")
    opened = Network(find_model())
    fast, exact = opened.fast_trunk({}, 1), opened.exact_trunk()
    np.testing.assert_array_equal(fast(probe_chunk()), exact(probe_chunk()))


def test_another_export_of_the_same_weights_is_recognised(network, monkeypatch, tmp_path):
    expected = balsas.compare(INTERVIEW, CALL).score
    model, names = onnx.load(network), {}
    graph = model.graph
    for holder in (*graph.input, *graph.output, *graph.initializer):
        holder.name = names.setdefault(holder.name, f"n{len(names)}")
    for node in graph.node:
        node.name = ""
        for ends in (node.input, node.output):
            ends[:] = [names.setdefault(name, f"n{len(names)}") for name in ends]
    onnx.save(model, tmp_path / "renamed.onnx")
    monkeypatch.setenv("BALSAS_MODEL", str(tmp_path / "renamed.onnx"))
    assert balsas.compare(INTERVIEW, CALL).score == pytest.approx(expected, abs=1e-3)


@pytest.fixture
def other_weights(tmp_path, monkeypatch):
    """A toy with WeSpeaker's input and output: each bin's mean magnitude, then a projection."""
    projection = np.random.default_rng(0).standard_normal((80, 32)).astype(np.float32)
    nodes = [
        helper.make_node("Abs", ["feats"], ["spread"]),
        helper.make_node("ReduceMean", ["spread"], ["mean"], axes=[1], keepdims=0),
        helper.make_node("MatMul", ["mean", "projection"], ["embs"]),
    ]
    graph = helper.make_graph(
        nodes,
        "toy",
        [helper.make_tensor_value_info("feats", TensorProto.FLOAT, ["N", "T", 80])],
        [helper.make_tensor_value_info("embs", TensorProto.FLOAT, ["N", 32])],
        [numpy_helper.from_array(projection, "projection")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    onnx.save(model, tmp_path / "toy.onnx")
    monkeypatch.setenv("BALSAS_MODEL", str(tmp_path / "toy.onnx"))


def test_other_weights_give_raw_scores_but_no_ratio(other_weights):
    with pytest.raises(balsas.UnavailableError, match="balsas train"):
        balsas.compare(INTERVIEW, CALL)
    same, other = balsas.score([(INTERVIEW, INTERVIEW), (INTERVIEW, STRANGER)], raw=True).values
    assert other < same == pytest.approx(1)


@pytest.mark.parametrize("name", ["absent.onnx", "interview.ogg", "."])
def test_an_unusable_model_is_an_error_not_a_fallback(name):
    done = run_balsas("compare", INTERVIEW, CALL, BALSAS_MODEL=INTERVIEW.parent / name)
    assert (done.returncode, done.stdout) == (4, "")
    assert "examples" in done.stderr


def test_a_damaged_or_unwritable_cache_only_costs_time(tmp_path, monkeypatch):
    monkeypatch.setenv("BALSAS_CACHE", str(tmp_path))
    assert cache.cached("x", lambda: b"first") == cache.cached("x", lambda: b"second") == b"first"
    (path,) = tmp_path.glob("*/x")
    path.write_bytes(path.read_bytes()[:-1])
    assert cache.cached("x", lambda: b"third") == b"third"
    monkeypatch.setenv("BALSAS_CACHE", str(path))
    assert cache.cached("x", lambda: b"fourth") == b"fourth"


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_cuda_build_without_a_device_gives_way_to_the_processor(network, monkeypatch):
    import onnxruntime

    from balsas.methods.neural import runtimes

    asked = []
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [runtimes.CUDA])
    assert runtimes.on_gpu(lambda: asked.append(True) or network.read_bytes()) is None and asked
