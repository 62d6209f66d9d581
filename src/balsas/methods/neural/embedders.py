"""Embedding speech with the CAM++ network, in pieces of bounded size."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.pooling import CellStatistics, cell_members, gather_cells
from balsas.core.speech import Speech
from balsas.dsp.framing import regroup
from balsas.features.filterbank import log_energies
from balsas.methods.neural.described import PIECE_FRAMES
from balsas.methods.neural.network import BATCH
from balsas.methods.neural.probe import CHUNK_FRAMES, STRIDE
from balsas.methods.neural.runtimes import Runner


class Chunk(NamedTuple):
    frames: Array
    start: int  # within its piece
    own: slice  # the output frames that it alone answers for


@dataclass(frozen=True)
class ChunkEmbedder:
    """Runs CAM++ up to its pooling on fixed-size chunks, then pools all their frames at once."""

    trunk: Runner
    tail: Runner
    executor: Executor
    stored: Arrays
    network: str  # its weights and its precision
    spread_from: float = 60  # seconds of speech

    def embed(self, speech: Speech) -> Array:
        return self.embed_with_statistics(speech)[0]

    def embed_with_statistics(self, speech: Speech) -> tuple[Array, Array]:
        """The embedding, and the pooled statistics that the network made it from."""
        if speech.pooled and speech.pooled.network == self.network:
            sums = speech.pooled.sums
        else:
            sums = self.cell_statistics(speech, np.array([0, np.inf])).sums[0]
        statistics = _pooled(sums[None])
        return self.tail(statistics)[0], statistics[0]

    def cell_statistics(self, speech: Speech, edges: Array) -> CellStatistics:
        """Sum the pooling statistics within each cell between `edges`.

        Edges count context frames, which are the speech frames unless the speech is brief.
        """
        # Handing over chunks costs more than it saves on short files, which run side by side.
        spread = self.executor.map if speech.condition.speech_seconds > self.spread_from else map

        def parts() -> Iterator[tuple[int, Array]]:
            start = 0
            for piece in network_input(speech):
                yield from spread(partial(self._moments, edges - start), _batches(piece))
                start += len(piece)

        return CellStatistics(gather_cells(parts(), len(edges) - 1), self._embed_sums, self.network)

    def sums_of(self, logs: Array) -> Array:
        """The pooling sums of up to one chunk of centred log energies."""
        sums: Array = self._moments(np.array([0, np.inf]), [*cut_chunks(logs)])[1][0]
        return sums

    def parameters(self) -> Arrays:
        return self.stored

    def _moments(self, edges: Array, chunks: list[Chunk]) -> tuple[int, Array]:
        """The first cell that the chunks touch, and from there on each cell's Σ(1, x, x²)."""
        outputs = self.trunk(np.concatenate([chunk.frames for chunk in chunks]))
        frames = np.hstack([own[:, one.own] for own, one in zip(outputs, chunks, strict=True)])
        positions = [one.start + STRIDE * np.arange(one.own.start, one.own.stop) for one in chunks]
        first, members = cell_members(np.concatenate(positions), edges)
        sums = members.sum(axis=1), members @ frames.T, members @ (frames**2).T
        return first, np.column_stack(sums)

    def _embed_sums(self, sums: Array) -> Array:
        return self.tail(_pooled(sums))


def _pooled(sums: Array) -> Array:
    """From rows of Σ(1, x, x²) to rows of means and deviations."""
    counts = np.maximum(sums[:, :1], 2)
    means, squares = np.hsplit(sums[:, 1:] / counts, 2)
    deviations = np.sqrt(np.maximum(squares - means**2, 0) * (counts / (counts - 1)))
    return np.hstack([means, deviations], dtype=np.float32)


def network_input(speech: Speech) -> Iterator[Array]:
    """Yield the speech's log mel energies in pieces, each with its own mean subtracted."""
    spoken = (block.filterbank[block.is_context] for block in speech.blocks())
    for piece in regroup(spoken, size=PIECE_FRAMES):
        logs = log_energies(piece)
        yield logs - logs.mean(axis=0)


def cut_chunks(piece: Array) -> Iterator[Chunk]:
    """Cut a piece into evenly overlapping chunks of the network's fixed length."""
    if len(piece) < CHUNK_FRAMES:  # repeated to fill the shape, but counted once
        filled = np.resize(piece, (1, CHUNK_FRAMES, piece.shape[1]))
        yield Chunk(filled, 0, slice(0, len(piece) // STRIDE))
        return
    count = -(-len(piece) // CHUNK_FRAMES)
    starts = np.linspace(0, len(piece) - CHUNK_FRAMES, count).round().astype(int)
    borders = np.r_[0, (starts[1:] + starts[:-1] + CHUNK_FRAMES) // 2, len(piece)]
    for start, first, last in zip(starts, borders, borders[1:], strict=False):
        own = slice((first - start) // STRIDE, (last - start) // STRIDE)
        yield Chunk(piece[None, start : start + CHUNK_FRAMES], start, own)


def _batches(piece: Array) -> list[list[Chunk]]:
    cuts = list(cut_chunks(piece))
    return [cuts[start : start + BATCH] for start in range(0, len(cuts), BATCH)]
