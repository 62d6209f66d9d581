"""Speaker recognition with calibrated likelihood ratios."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from balsas.core.errors import BalsasError, InputError, UnavailableError, UsageError

if TYPE_CHECKING:
    from balsas.archive.archive import Archive
    from balsas.case.new import new_case
    from balsas.case.run import run_case
    from balsas.case.verify import verify_case
    from balsas.comparison.compare import compare
    from balsas.comparison.embed import embed
    from balsas.comparison.evaluate import evaluate
    from balsas.comparison.score import score
    from balsas.gallery.gallery import Gallery
    from balsas.inspection.diarize import diarize
    from balsas.inspection.inspect import inspect
    from balsas.pipeline.catalogue import fetch_model, list_methods
    from balsas.server.keys import Keys
    from balsas.server.serving import serve
    from balsas.training.train import train

__version__ = "0.2.0"
__all__ = [
    "Archive",
    "BalsasError",
    "Gallery",
    "InputError",
    "Keys",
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
    "Archive": "archive.archive",
    "Gallery": "gallery.gallery",
    "Keys": "server.keys",
    "compare": "comparison.compare",
    "diarize": "inspection.diarize",
    "embed": "comparison.embed",
    "evaluate": "comparison.evaluate",
    "fetch_model": "pipeline.catalogue",
    "inspect": "inspection.inspect",
    "list_methods": "pipeline.catalogue",
    "new_case": "case.new",
    "run_case": "case.run",
    "score": "comparison.score",
    "serve": "server.serving",
    "train": "training.train",
    "verify_case": "case.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"balsas.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
