"""ONNX Runtime and OpenVINO behind one callable, one thread a call, with telemetry off."""

import os
import sys
import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from balsas.core.arrays import Array

Runner = Callable[[Array], Array]

CUDA = "CUDAExecutionProvider"

# A process's first call to OpenVINO runs a static initialiser that needs the GIL. A second thread
# would wait for that initialiser while it holds the GIL, for good.
_first_inference, _has_inferred = threading.Lock(), threading.Event()


def _onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def runtime_version() -> str:
    """Return ONNX Runtime's version, whichever package provides it."""
    return str(_onnxruntime().__version__)


def on_gpu(graph: Callable[[], bytes]) -> "OnnxSession | None":
    """Load the graph on a GPU, or return None without ONNX Runtime's CUDA build and a device."""
    if CUDA not in _onnxruntime().get_available_providers():
        return None
    try:
        session = OnnxSession(graph(), CUDA)
    except Exception:  # ONNX Runtime's errors share no base class
        return None
    # Without its libraries or a device it takes the processor, and raises nothing.
    return session if session.provider == CUDA else None


class OnnxSession:
    """Runs a graph with ONNX Runtime in float32. It starts at once and takes any shape."""

    def __init__(self, graph: bytes, provider: str = "CPUExecutionProvider") -> None:
        onnxruntime = _onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            graph, options, providers=[provider], enable_fallback=False
        )
        self.provider: str = self._session.get_providers()[0]
        self._inputs = self._session.get_inputs()
        self.names: tuple[str, ...] = tuple(
            one.name for one in (*self._inputs, *self._session.get_outputs())
        )
        self.shapes: list[list[int | str]] = [one.shape for one in self._inputs]

    def __call__(self, inputs: Array) -> Array:
        return self.outputs(inputs)[0]

    def outputs(self, inputs: Array, length: int = 0) -> list[Array]:
        """Run the graph and return every output.

        A second input gets `length`, or 1.0 if it takes a relative length.
        """
        feeds = {self.names[0]: inputs}
        for one in self._inputs[1:2]:
            kind = one.type.removeprefix("tensor(").removesuffix(")")
            feeds[one.name] = np.array([length], kind) if "int" in kind else np.ones(1, np.float32)
        outputs: list[Array] = self._session.run(None, feeds)
        return outputs


class OpenVino:
    """Compiles and runs graphs with OpenVINO, in reduced precision for one static shape.

    Raises ImportError where OpenVINO is not installed.
    """

    def __init__(self) -> None:
        # OpenVINO's import loads its model converter, which reports to Intel. Hide it meanwhile.
        converter = "openvino.tools.ovc"
        hidden = converter not in sys.modules
        sys.modules.setdefault(converter, None)  # type: ignore[arg-type]
        try:
            import openvino
        finally:
            if hidden:
                del sys.modules[converter]
        self._core = openvino.Core()
        self._version: str = openvino.__version__

    @cached_property
    def has_bfloat16(self) -> bool:
        native = self._core.get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
        # OpenVINO reports the hardware even when its kernels are held to an older instruction set.
        older = _isa_limit().startswith(("SSE", "AVX")) and not _isa_limit().endswith(
            ("BF16", "FP16", "AMX")
        )
        return bool(native == "bf16") and not older

    @property
    def identity(self) -> str:
        """Everything that a compiled graph depends on, besides the graph."""
        properties = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
        return str(
            [
                self._version,
                _isa_limit(),
                *(self._core.get_property("CPU", key) for key in properties),
            ]
        )

    def compile(self, graph: bytes, shape: tuple[int, ...]) -> bytes:
        model = self._core.read_model(graph)
        model.reshape(list(shape))
        compiled = self._core.compile_model(model, "CPU", self._configuration(1))
        return bytes(compiled.export_model().getvalue())

    def load(self, compiled: bytes, threads: int) -> Runner:
        model = self._core.import_model(compiled, "CPU", self._configuration(threads))
        local = threading.local()

        def infer(inputs: Array) -> Array:
            if not hasattr(local, "request"):
                local.request = model.create_infer_request()
            outputs: Array = local.request.infer([inputs], share_inputs=True)[0]
            return outputs

        def run(inputs: Array) -> Array:
            if not _has_inferred.is_set():
                with _first_inference:
                    outputs = infer(inputs)
                    _has_inferred.set()
                return outputs
            return infer(inputs)

        return run

    def _configuration(self, threads: int) -> dict[str, Any]:
        return {
            "NUM_STREAMS": threads,
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,
            # In 32 bits its fused kernels gain 2%, and double the time to load a graph.
            "SNIPPETS_MODE": "ENABLE" if self.has_bfloat16 else "DISABLE",
            "INFERENCE_PRECISION_HINT": "bf16" if self.has_bfloat16 else "f32",
        }


def _isa_limit() -> str:
    return os.environ.get("ONEDNN_MAX_CPU_ISA", os.environ.get("DNNL_MAX_CPU_ISA", "")).upper()
