"""What a whole process imports, sends and holds."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import av
import pytest

from balsas.methods.neural import runtimes
from support import CALL, INTERVIEW, RATE, run_python, samples_of

HEAVY = {"numpy", "scipy", "av", "onnx", "onnxruntime", "openvino", "soxr", "sklearn", "numba"}
AT_EXIT = (
    "import atexit, sys; atexit.register(lambda: print({}))\nfrom balsas.cli import main; main()"
)


def imported_by(*arguments):
    done = run_python("-c", AT_EXIT.format("*sys.modules"), *arguments)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def test_help_imports_no_numerical_library():
    assert not HEAVY & (imported_by("--help") | imported_by("compare", "--help"))


def test_a_repeated_comparison_imports_nothing_slow(network):
    imported_by("compare", INTERVIEW, CALL)
    assert not {"scipy", "onnx", "openvino"} & imported_by("compare", INTERVIEW, CALL)


@pytest.mark.parametrize("command", ["compare", "score"])
def test_no_connection_is_opened(network, tmp_path, command, strace):
    """Traced at the system calls, which native libraries cannot go around."""
    (tmp_path / "trials").write_text(f"{INTERVIEW}\t{CALL}\n")
    arguments = [INTERVIEW, CALL] if command == "compare" else [tmp_path / "trials"]
    # A bare environment: no switch of ours or of a CI service turns telemetry off.
    environment = {"HOME": str(tmp_path), "BALSAS_MODEL": str(network)}
    trace = [strace, "-f", "--seccomp-bpf", "-e", "trace=network,execve", "-o", tmp_path / "calls"]
    subprocess.run(
        [*trace, sys.executable, "-m", "balsas", command, *arguments], env=environment, check=True
    )
    calls = (tmp_path / "calls").read_text()
    assert "execve(" in calls
    assert "AF_INET" not in calls and "connect(" not in calls


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_long_recording_needs_little_memory(network, tmp_path):
    samples = samples_of(INTERVIEW)
    with av.open(tmp_path / "long.wav", "w") as container:
        stream = container.add_stream("pcm_s16le", rate=RATE, layout="mono")
        for _ in range(1200 * RATE // len(samples) + 1):
            frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
            frame.sample_rate = RATE
            container.mux(stream.encode(frame))
    peak = "open('/proc/self/status').read().split('VmHWM:')[1].split()[0]"
    done = run_python("-c", AT_EXIT.format(peak), "compare", CALL, tmp_path / "long.wav")
    assert "the same speaker" in " ".join(done.stdout.split())
    assert int(done.stdout.split()[-1]) < 6e5


def test_redirected_output_is_utf_8_whatever_the_code_page(tmp_path):
    (path := tmp_path / "Олена.wav").write_bytes(CALL.read_bytes())
    assert "Олена" in run_python("-m", "balsas", "inspect", path, PYTHONIOENCODING="cp1252").stdout


def test_the_first_inference_is_made_alone(monkeypatch):
    """Two first calls at once can deadlock within OpenVINO."""
    calls = []

    def infer(*_, **__):
        calls.append("start")
        time.sleep(0.05)
        return [calls.append("end")]

    monkeypatch.setattr(runtimes, "_has_inferred", threading.Event())
    model = SimpleNamespace(create_infer_request=lambda: SimpleNamespace(infer=infer))
    runtime = runtimes.OpenVino()
    monkeypatch.setattr(type(runtime._core), "import_model", lambda *_: model)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: runtime.load(b"", 1)(None), range(2)))
    assert calls[:2] == ["start", "end"]
