"""A network's file made ready to run: its signature, and its rewritten, checked graphs."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.learn.vectors import cosine
from balsas.methods.neural.cache import cached
from balsas.methods.neural.described import DescribedEmbedder
from balsas.methods.neural.description import Description
from balsas.methods.neural.download import ModelFile
from balsas.methods.neural.probe import probe_chunk
from balsas.methods.neural.runtimes import OnnxSession, OpenVino, Runner, on_gpu

if TYPE_CHECKING:
    from onnx import ModelProto

BATCH = 4  # chunks that share one pass over the weights, which do not fit a core's cache
_SAME_WEIGHTS = 0.9999  # cosine between two signatures
_CLOSE_ENOUGH = 0.96  # INT8 gives about 0.99 on the probe, and a miscompiled graph about 0.6


@dataclass(frozen=True)
class Network:
    """A network's file, from which runnable graphs are made and cached.

    `graph` and `onnx` are imported only on a cache miss: they take half a second.
    """

    file: ModelFile

    @cached_property
    def signature(self) -> Array:
        """The unmodified graph's embedding of a fixed input, which identifies the weights."""
        return np.frombuffer(self._cached("signature", self._probed), np.float32)

    def whole(self, stored: Arrays) -> DescribedEmbedder:
        """Load the unmodified graph, for networks that do not split as CAM++ does."""
        description = (
            Description.restore(stored["description"]) if "description" in stored else None
        )
        return DescribedEmbedder.load(
            str(self.file.path), self.file.path.read_bytes(), description, stored
        )

    def _probed(self) -> bytes:
        return self.whole({}).run(probe_chunk()[0]).tobytes()

    @cached_property
    def tail(self) -> Runner | None:
        """From pooled statistics to the embedding; None unless the graph splits as CAM++ does."""
        content = self._cached("tail", lambda: self._serialized(1))
        return OnnxSession(content) if content else None

    def exact_trunk(self) -> Runner:
        return OnnxSession(self._trunk_graph())

    def fast_trunk(self, activations: Arrays, threads: int) -> Runner:
        """Load the fastest trunk: GPU, INT8 (given `activations`), bfloat16, or else float32.

        Each candidate must reproduce the signature on this machine, at every start.
        """
        gpu = on_gpu(self._trunk_graph)
        if gpu and self.tail and self._agrees(gpu, self.tail, _CLOSE_ENOUGH):
            return gpu
        try:
            runtime = OpenVino()
        except ImportError:
            return self.exact_trunk()
        for measured in (activations, {}) if activations else ({},):
            with ThreadPoolExecutor(min(threads, 2)) as pool:
                load = partial(self._load, runtime, measured, threads)
                single, batched = pool.map(load, (1, BATCH))
            if single and batched:
                return partial(_run_by_size, single, batched)
        return self.exact_trunk()

    def measure_activations(self, chunks: list[Array]) -> dict[str, Array]:
        """Measure each activation's peak and channel means on real speech, for INT8."""
        from balsas.methods.neural.graph import expose_activations

        session = OnnxSession(expose_activations(self._parts[0]).SerializeToString())
        peaks, means = [], []
        for chunk in chunks:
            channels = [values[0].reshape(values.shape[1], -1) for values in session.outputs(chunk)]
            peaks.append([values.max() for values in channels])
            means.append(np.concatenate([values.mean(axis=1) for values in channels]))
        return {
            "peaks": np.array(np.quantile(peaks, 0.99, axis=0), np.float32),
            "means": np.array(np.mean(means, axis=0), np.float16),
        }

    @cached_property
    def _parts(self) -> "tuple[ModelProto, ...]":
        import onnx

        from balsas.methods.neural.graph import UnknownStructureError, split_at_pooling

        try:
            parts = split_at_pooling(onnx.load(self.file.path, format="protobuf"))
        except UnknownStructureError:
            return ()
        trunk, tail = (OnnxSession(part.SerializeToString()) for part in parts)
        return parts if self._agrees(trunk, tail, _SAME_WEIGHTS) else ()

    def _trunk_graph(self) -> bytes:
        return self._cached("trunk", lambda: self._serialized(0))

    def _serialized(self, part: int) -> bytes:
        return self._parts[part].SerializeToString() if self._parts else b""

    def _load(
        self, runtime: OpenVino, activations: Arrays, threads: int, batch: int
    ) -> Runner | None:
        parts = runtime.identity.encode(), *(activations[k].tobytes() for k in sorted(activations))
        name = f"compiled-{batch}-{hashlib.sha256(b''.join(parts)).hexdigest()[:16]}"
        compiled = self._cached(name, partial(self._compile, runtime, activations, batch))
        with suppress(RuntimeError):
            trunk = runtime.load(compiled, threads) if compiled else None
            if trunk and self.tail and self._agrees(trunk, self.tail, _CLOSE_ENOUGH, batch):
                return trunk
        return None

    def _compile(self, runtime: OpenVino, activations: Arrays, batch: int) -> bytes:
        from balsas.methods.neural.graph import UnknownStructureError, quantize

        trunk = self._parts[0]
        try:
            if activations:
                # Without VNNI, which comes with bfloat16, sums of 8-bit products saturate.
                trunk = quantize(trunk, **activations, levels=255 if runtime.has_bfloat16 else 127)
            return runtime.compile(trunk.SerializeToString(), (batch, *probe_chunk().shape[1:]))
        except (UnknownStructureError, RuntimeError):
            return b""

    def _agrees(self, trunk: Runner, tail: Runner, least: float, batch: int = 1) -> bool:
        frames = trunk(probe_chunk().repeat(batch, axis=0))
        statistics = np.hstack([frames.mean(axis=2), frames.std(axis=2, ddof=1)])
        return all(cosine(tail(row[None]), self.signature) >= least for row in statistics)

    def _cached(self, name: str, build: Callable[[], bytes]) -> bytes:
        return cached(f"{self.file.sha256[:32]}-{name}", build)


def same_weights(first: Array, second: Array) -> bool:
    """Whether two networks' signatures show that they have the same weights."""
    return first.shape == second.shape and cosine(first, second) >= _SAME_WEIGHTS


def _run_by_size(single: Runner, batched: Runner, chunks: Array) -> Array:
    if len(chunks) == BATCH:
        return batched(chunks)
    return np.concatenate([single(chunk[None]) for chunk in chunks])
