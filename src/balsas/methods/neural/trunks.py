"""A process's loaded trunks. Loading takes up to half a second, so each is loaded once."""

import os
from contextlib import suppress
from functools import partial
from threading import Lock, Thread
from weakref import WeakValueDictionary

import numpy as np

from balsas.core.arrays import Array, Arrays, unnest
from balsas.core.method import Band
from balsas.methods.neural.download import NETWORK, find_model, local_copy
from balsas.methods.neural.network import Network
from balsas.methods.neural.runtimes import Runner
from balsas.parameters import parameter_file


class Trunk:
    """Loads on first use: a process may never run it, such as the one that writes an archive."""

    def __init__(self, network: Network, activations: Arrays | None, threads: int) -> None:
        self._load = (
            network.exact_trunk
            if activations is None
            else partial(network.fast_trunk, activations, threads)
        )
        self._runner: Runner | None = None
        self._lock = Lock()

    def load(self) -> Runner:
        with self._lock:
            self._runner = self._runner or self._load()
            return self._runner

    def __call__(self, chunks: Array) -> Array:
        return self.load()(chunks)


_trunks = WeakValueDictionary[object, Trunk]()
_preloaded: list[Trunk] = []  # held until a method asks for it


def trunk_of(network: Network, activations: Arrays | None, threads: int) -> Trunk:
    """Return the network's trunk: in reduced precision given `activations`, and else exact."""
    fast = activations is not None and (threads, *(activations[k].tobytes() for k in activations))
    # A forked child inherits the trunks, but not the threads that they run on.
    key = network.file, fast, os.getpid()
    return _trunks.setdefault(key, Trunk(network, activations, threads))


def load_trunks() -> None:
    """Load every trunk that is in use, so that no request has to wait for one."""
    for trunk in [*_trunks.values()]:
        trunk.load()


def _shipped_activations() -> Arrays:
    """Read alone, since `read_npz` would unpack the whole system."""
    with np.lib.npyio.NpzFile(parameter_file("neural").open("rb"), own_fid=True) as arrays:
        return unnest(f"{Band.WIDE}/method/activations", arrays)


def preload(threads: int, *, exact: bool) -> None:
    """Load the shipped system's trunk on another core, while the caller imports the rest."""

    def load() -> None:
        with suppress(Exception):  # whoever needs the network meets the error again, and words it
            activations = None if exact else _shipped_activations()
            _preloaded[:] = [trunk_of(Network(find_model(path)), activations, threads)]
            _preloaded[0].load()

    if threads > 1 and (path := local_copy(NETWORK)):
        Thread(target=load).start()
