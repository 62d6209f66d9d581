"""FFmpeg's audio filters, run in memory."""

import av
import numpy as np

from balsas.core.arrays import Array
from balsas.core.speech import RATE


def filtered(samples: Array, name: str, options: str) -> Array:
    """Apply the named FFmpeg filter to `samples`, which are at the analysis rate."""
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono"),
        graph.add(name, options),
        graph.add("aformat", "sample_fmts=flt"),
        graph.add("abuffersink"),
    ).configure()
    frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
    frame.sample_rate, frame.pts = RATE, 0
    graph.push(frame)
    graph.push(None)
    parts = [np.zeros(0, np.float32)]
    while True:
        try:
            parts.append(graph.pull().to_ndarray()[0])
        except av.EOFError:
            return np.concatenate(parts)
