"""Whether a request is for `word-frequency`. Audio commands ask too, so this imports little."""

import json
import os
from pathlib import Path

import numpy as np

from balsas.core.errors import UsageError
from balsas.core.settings import plain
from balsas.formats.files import PathLike
from balsas.formats.npz import DAMAGE
from balsas.methods.registry import WORD_FREQUENCY


def takes_transcripts(method: str | None, system: PathLike | None = None) -> bool:
    """Whether the method, or else the trained system, is `word-frequency`."""
    if method:
        return plain(method) == WORD_FREQUENCY
    return system is not None and _method_of(Path(system)) == WORD_FREQUENCY


def refuse_options(**options: object) -> None:
    """Raise UsageError if any of these options, which only audio has a use for, was given."""
    for name, value in options.items():
        if value is not None and value not in ((), [], {}):
            flag = "set" if name == "settings" else name.replace("_", "-")
            message = f"--{flag} does not apply to {WORD_FREQUENCY}, which reads transcripts"
            raise UsageError("bad_option", message)


def _method_of(path: Path) -> object:
    """Read a system's header alone. Whatever is wrong with the file is told when it is opened."""
    try:
        if os.path.isfile(path):  # noqa: PTH113  (Path raises at a name that is too long)
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
                return json.loads(str(archive["header"]))["method"]
    except (OSError, *DAMAGE):
        pass
    return None
