"""Speaker recognition with calibrated likelihood ratios."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from balsas.core.errors import BalsasError, InputError, UnavailableError, UsageError

if TYPE_CHECKING:
    from balsas.server.serving import serve
    from balsas.workflows.archive.archive import Archive
    from balsas.workflows.case.new import new_case
    from balsas.workflows.case.run import run_case
    from balsas.workflows.case.verify import verify_case
    from balsas.workflows.catalogue import fetch_model, list_methods
    from balsas.workflows.compare import compare
    from balsas.workflows.diarize import diarize
    from balsas.workflows.embed import embed
    from balsas.workflows.evaluate import evaluate
    from balsas.workflows.gallery.gallery import Gallery
    from balsas.workflows.inspect import inspect
    from balsas.workflows.score import score
    from balsas.workflows.training.train import train

__version__ = "0.2.0"
__all__ = [
    "Archive",
    "BalsasError",
    "Gallery",
    "InputError",
    "UnavailableError",
    "UsageError",
    "compare",
    "diarize",
    "embed",
    "evaluate",
    "fetch_model",
    "inspect",
    "list_methods",
    "new_case",
    "run_case",
    "score",
    "serve",
    "train",
    "verify_case",
]

# Imported on first use, so that `balsas --help` loads no numerical library.
_MODULES = {
    "Archive": "workflows.archive.archive",
    "Gallery": "workflows.gallery.gallery",
    "compare": "workflows.compare",
    "diarize": "workflows.diarize",
    "embed": "workflows.embed",
    "evaluate": "workflows.evaluate",
    "fetch_model": "workflows.catalogue",
    "inspect": "workflows.inspect",
    "list_methods": "workflows.catalogue",
    "new_case": "workflows.case.new",
    "run_case": "workflows.case.run",
    "score": "workflows.score",
    "serve": "server.serving",
    "train": "workflows.training.train",
    "verify_case": "workflows.case.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"balsas.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
