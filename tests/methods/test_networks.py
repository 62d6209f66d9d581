"""Any ONNX network, and any toolkit's vectors, through the same back end."""

import csv
import shutil

import kaldi_native_fbank as knf
import kaldi_native_io
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

import balsas
from balsas.features.filterbank import log_energies, mel_energies
from balsas.formats.embeddings import Embeddings, read_embeddings, write_embeddings
from balsas.metrics.detection import equal_error_rate
from support import CALL, INTERVIEW, KNOWN, RATE, STRANGER, run_balsas, samples_of

DESCRIPTIONS = {
    "filterbank": 'normalise = "none"',
    "transposed": 'bins = 64\nnormalise = "none"\nlike = "NeMo"\noutput = 0',
    "waveform": 'input = "waveform"\nrate = 8000',
}


def make_network(folder, kind):
    """Its embedding is the shape of the mean log spectrum, which tells speakers apart a little."""
    node, bins = helper.make_node, 80 if kind == "filterbank" else 64
    angles = np.outer(np.arange(1, 65) / 130, np.arange(128)) * 2 * np.pi
    weights = {
        "cosines": np.cos(np.outer(np.arange(bins) + 0.5, np.arange(4, 40)) * np.pi / bins)
        * np.arange(4, 40),
        "filters": (np.cos(angles) * np.hanning(128))[:, None],
        "floor": np.array(1e-3),
    }
    nodes, shape = (
        [],
        {"filterbank": ["N", "T", 80], "transposed": ["N", 64, "T"]}.get(kind, ["N", 1, "T"]),
    )
    if kind == "waveform":
        nodes = [
            node("Conv", ["x", "filters"], ["bands"], strides=[40]),
            node("Abs", ["bands"], ["sizes"]),
            node("Add", ["sizes", "floor"], ["raised"]),
            node("Log", ["raised"], ["logs"]),
        ]
    over_time = {"axes": [1 if kind == "filterbank" else 2], "keepdims": 0}
    nodes += [
        node("ReduceMean", ["logs" if nodes else "x"], ["mean"], **over_time),
        node("MatMul", ["mean", "cosines"], ["y"]),
    ]
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)]
    inputs += [helper.make_tensor_value_info("length", TensorProto.INT64, ["N"])] * (
        kind == "transposed"
    )
    outputs = [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["N", 36])]
    held = [numpy_helper.from_array(one.astype("f"), name) for name, one in weights.items()]
    graph = helper.make_graph(nodes, kind, inputs, outputs, held)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    onnx.save(model, folder / f"{kind}.onnx")
    (folder / f"{kind}.toml").write_text(f'model = "{kind}.onnx"\n{DESCRIPTIONS[kind]}')
    return folder / f"{kind}.toml"


@pytest.fixture
def people(material):
    """Each man's two files."""
    with (material / "people/manifest.csv").open() as manifest:
        files = [material / "people" / row["path"] for row in csv.DictReader(manifest)]
    return files[::2], files[1::2]


def error_rate(people, **options):
    llrs = balsas.score([(a, b) for a in people[0] for b in people[1]], **options).values
    same = np.eye(21, dtype=bool).ravel()
    return equal_error_rate(*(np.nan_to_num(llrs[own]) for own in (same, ~same)))


@pytest.mark.parametrize("kind", DESCRIPTIONS)
def test_a_network_trains_scores_and_runs_a_case(kind, material, people, few_takes, tmp_path):
    (folder := tmp_path / "networks").mkdir()
    described, system = make_network(folder, kind), tmp_path / "system"
    with pytest.raises(balsas.UsageError, match="balsas train --network"):
        balsas.compare(INTERVIEW, CALL, network=described)
    balsas.train(material / "people", system, network=described, simulate=False)
    case = f"known = '{material / KNOWN}'\nquestioned = '{material / 'stranger.flac'}'\n"
    case += f"title = 'a'\npopulation = '{material / 'people'}'\nnetwork = 'networks/{kind}.toml'"
    (tmp_path / "case.toml").write_text(case)
    (finding,) = balsas.run_case(tmp_path / "case.toml", tmp_path / "out").findings
    assert finding.settings == {"network": f"networks/{kind}.toml"} and finding.validation.eer < 45
    shutil.rmtree(folder)  # a system and a case carry their own copies
    assert error_rate(people, system=system) < 0.35
    assert kind != "transposed" or balsas.verify_case(tmp_path / "out").verified


def test_three_networks_fuse_with_the_default(network, material, few_people, few_takes, tmp_path):
    networks = [str(make_network(tmp_path, kind)) for kind in DESCRIPTIONS]
    options = {"method": "fusion", "settings": {"members": "neural"}, "simulate": False}
    balsas.train(few_people, tmp_path / "system", network=networks, **options)
    result = balsas.compare(
        material / KNOWN, material / "stranger.flac", system=tmp_path / "system"
    )
    assert [*result.questioned.speakers[0].members] == ["neural", *networks] and result.llr < 0
    (trials := tmp_path / "trials").write_text(
        f"{CALL} {CALL} target\n{CALL} {STRANGER} nontarget\n"
    )
    assert [one.eer for one in balsas.evaluate(trials, network=networks, raw=True).results] == [
        0
    ] * 3


def test_a_misdescribed_network_says_what_it_wants(tmp_path):
    bare = make_network(tmp_path, "transposed").with_suffix(".onnx")
    done = run_balsas("embed", CALL, "-o", tmp_path / "v.npz", "--network", bare)
    assert done.returncode == 4
    assert "wants ['N', 64, 'T'], and its description gives [1, frames, 80]" in done.stderr
    (tmp_path / "bad.toml").write_text('model = "transposed.onnx"\nlayout = "sideways"')
    with pytest.raises(balsas.UsageError, match="`layout` takes frames-bins, bins-frames"):
        balsas.embed(CALL, network=tmp_path / "bad.toml")


@pytest.mark.parametrize(("bins", "rate"), [(80, 16_000), (40, 8000)])
def test_nemos_filterbank_is_sherpas(bins, rate):
    options, samples = knf.FbankOptions(), samples_of(INTERVIEW)[RATE : 2 * RATE]
    options.frame_opts.samp_freq, options.frame_opts.dither = rate, 0
    options.frame_opts.window_type, options.frame_opts.remove_dc_offset = "hann", False
    options.mel_opts.num_bins, options.mel_opts.low_freq, options.mel_opts.is_librosa = (
        bins,
        0,
        True,
    )
    (theirs := knf.OnlineFbank(options)).accept_waveform(rate, samples)
    expected = np.array([theirs.get_frame(row) for row in range(theirs.num_frames_ready)])
    found = log_energies(
        mel_energies(samples, window="hann", filters="slaney", bins=bins, rate=rate)
    )
    assert np.abs(found - expected).mean() < 0.03


def test_our_vectors_score_as_their_audio_does(network, tmp_path):
    both = np.r_[samples_of(STRANGER), samples_of(CALL)], RATE
    assert [one.code for one in balsas.embed([CALL, both, "absent"]).refusals] == [
        "several_voices",
        "not_found",
    ]
    found = balsas.embed([INTERVIEW, both], tmp_path / "v.npz", each_voice=True, exact=True)
    assert len(found.names) == 3 and np.linalg.norm(found.vectors, axis=1) == pytest.approx(1)
    listed = balsas.score(
        [("interview", "<audio 2>"), ("interview", "absent")], embeddings=tmp_path / "v.npz"
    )
    assert listed.values[0] == pytest.approx(balsas.compare(INTERVIEW, both).llr, abs=1e-3)
    assert [error.code for error in listed.refusals] == ["not_found"]
    each = [("interview", f"<audio 2>#voice-{number}") for number in (1, 2)]
    assert np.sign(balsas.score(each, embeddings=tmp_path / "v.npz").values).tolist() == [-1, 1]


def test_another_toolkits_vectors_get_a_back_end(network, material, people, tmp_path):
    ark, system = tmp_path / "v.ark", tmp_path / "system"
    balsas.embed([*people[0], *people[1]], ark)
    with pytest.raises(balsas.UsageError, match="train --embeddings"):
        error_rate(people, embeddings=ark)
    assert balsas.train(material / "people", system, embeddings=ark).validation["wide"].cllr < 0.5
    assert error_rate(people, embeddings=ark, system=system) < 0.1
    assert error_rate(people, embeddings=ark, raw=True) < 0.1
    with pytest.raises(balsas.UsageError, match="--embeddings"):
        balsas.compare(INTERVIEW, CALL, system=system)


@given(st.integers(1, 5), st.integers(1, 9), st.sampled_from(["ark", "ark,t"]), st.booleans())
def test_arks_are_kaldis(tmp_path_factory, count, size, mode, is_double):
    path, names = tmp_path_factory.getbasetemp() / "v.ark", [f"id-{n}" for n in range(count)]
    vectors = (
        np.random.default_rng(size).normal(size=(count, size)).astype("d" if is_double else "f")
    )
    writer = kaldi_native_io.DoubleVectorWriter if is_double else kaldi_native_io.FloatVectorWriter
    with writer(f"{mode}:{path}") as theirs:
        for name, vector in zip(names, vectors, strict=True):
            theirs.write(name, vector)
    found = read_embeddings(path)
    assert found.names == names and found.vectors == pytest.approx(vectors, abs=1e-5)
    write_embeddings(found)
    with kaldi_native_io.SequentialFloatVectorReader(f"ark:{path}") as reader:
        assert [(name, vector.tolist()) for name, vector in reader] == [
            *zip(names, found.vectors.tolist(), strict=True)
        ]


def test_a_name_never_gets_another_folders_vector():
    found = Embeddings("v", ["a/x/1.wav", "a/y/1.wav", "2"], np.eye(3))
    assert [found.rows_of(name) for name in ("x/1.flac", "/data/a/y/1", "z/2.wav")] == [
        [0],
        [1],
        [2],
    ]
    for name, code in ("1.wav", "bad_list"), ("z/1.wav", "not_found"):
        with pytest.raises(balsas.InputError) as caught:
            found.rows_of(name)
        assert caught.value.code == code
