"""Any ONNX speaker network, run on the input that its description gives."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import soxr

from balsas.core.arrays import Array, Arrays
from balsas.core.errors import InputError, UnavailableError
from balsas.core.speech import FRAME_RATE, HOP, RATE, Block, Speech
from balsas.dsp.framing import regroup
from balsas.features.filterbank import log_energies, mel_energies
from balsas.learn.vectors import unit
from balsas.methods.neural.description import Description, published_description
from balsas.methods.neural.runtimes import OnnxSession

PIECE_FRAMES = 20 * FRAME_RATE  # that share one mean; the last piece may be twice as long


@dataclass(frozen=True)
class DescribedEmbedder:
    """Embeds speech with a whole, unmodified network. Long speech is averaged over pieces."""

    session: OnnxSession
    description: Description
    stored: Arrays

    @classmethod
    def load(cls, name: str, graph: bytes, description: Description | None, stored: Arrays) -> Self:
        """Load an ONNX graph, and try it on noise.

        Raises UnavailableError, with the wanted shape, if the description does not fit.
        """
        try:
            session = OnnxSession(graph)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise _unusable(name, _first_line(error)) from error
        description = description or published_description(session.names)
        embedder = cls(session, description, {**stored, "description": description.stored()})
        try:
            for seconds in (2, 3):
                noise = np.random.default_rng(0).normal(0, 0.05, seconds * RATE).astype(np.float32)
                embedder.run(embedder._front_end(noise))
        except Exception as error:
            wanted = f"it wants {session.shapes[0]}, and its description gives {description.shape}"
            remedy = "--network takes a TOML file that describes it"
            raise _unusable(name, f"{wanted}: {_first_line(error)}; {remedy}") from error
        return embedder

    def embed(self, speech: Speech) -> Array:
        pieces = regroup(map(self._spoken, speech.blocks()), size=PIECE_FRAMES)
        try:
            embedding: Array = np.sum([len(one) * unit(self.run(one)) for one in pieces], axis=0)
        except Exception as error:  # as when it needs more speech than there is
            raise InputError(
                "too_short", f"the network fails on it ({_first_line(error)})"
            ) from None
        return embedding

    def parameters(self) -> Arrays:
        return self.stored

    def _spoken(self, block: Block) -> Array:
        rows = self._front_end(block.samples)[: len(block.is_context)]
        spoken: Array = rows[block.is_context[: len(rows)]]
        return spoken

    def _front_end(self, samples: Array) -> Array:
        """A row for each 10 ms: its log energies, or its samples."""
        own = self.description
        hop = own.rate // FRAME_RATE
        samples = own.scale * (samples if hop == HOP else soxr.resample(samples, HOP, hop))
        if own.input == "waveform":
            return samples[: len(samples) // hop * hop].reshape(-1, hop)
        energies = mel_energies(
            samples, window=own.window, filters=own.filters, bins=own.bins, rate=100 * hop
        )
        return log_energies(energies)

    def run(self, rows: Array) -> Array:
        """The embedding of one piece, from the rows of the front end."""
        own = self.description
        if own.input == "waveform":
            # Some such networks want an axis for the channel.
            inputs = rows.reshape(*[1] * max(len(self.session.shapes[0]) - 1, 1), -1)
        else:
            rows = rows if own.normalise == "none" else rows - rows.mean(axis=0)
            rows = rows / (rows.std(axis=0, ddof=1) + 1e-5) if own.normalise == "variance" else rows
            inputs = (rows if own.layout == "frames-bins" else rows.T)[None]
        length = rows.size if own.input == "waveform" else len(rows)
        outputs = self.session.outputs(np.ascontiguousarray(inputs, np.float32), length)
        if own.output >= len(outputs):
            raise ValueError(f"`output` is {own.output}, but its last is {len(outputs) - 1}")
        found = outputs[own.output]
        if found.size != found.shape[-1] or found.size < 2 or not np.isfinite(found).all():
            raise ValueError(f"its output {own.output} is no embedding")
        return found.ravel().astype(np.float32)


def _unusable(name: str, cause: str) -> UnavailableError:
    return UnavailableError("model_unavailable", f"{name}: not a usable speaker network ({cause})")


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:200]
