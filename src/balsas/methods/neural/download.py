"""Finding a model's file: its environment variable, then the hub's cache, then the hub."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from balsas.core.errors import HubError, UnavailableError
from balsas.formats.files import identity_of

HOW_TO_GET = "run `balsas model fetch` while online, or set BALSAS_MODEL to a copy of the network"


@dataclass(frozen=True)
class Model:
    title: str
    variable: str  # of the environment, which may name a copy
    repository: str
    revision: str
    file: str
    sha256: str


NETWORK = Model(
    "network",
    "BALSAS_MODEL",
    "csukuangfj/speaker-embedding-models",
    "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
)
SEGMENTATION = Model(
    "segmentation model",
    "BALSAS_SEGMENTATION",
    "onnx-community/pyannote-segmentation-3.0",
    "733a93b6473d019a773298e08cefa686894b1854",
    "onnx/model.onnx",
    "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
)


@dataclass(frozen=True)
class ModelFile:
    path: Path
    sha256: str


def find_model(given: Path | None = None, model: Model = NETWORK) -> ModelFile:
    """Return the `given` file, else the one the environment names, else the hub's copy."""
    if chosen := given or os.environ.get(model.variable):
        try:
            return _hashed(Path(chosen).expanduser())
        except OSError as error:
            message = f"{'' if given else f'{model.variable} is '}{chosen}: {error.strerror}"
            raise UnavailableError("model_unavailable", message) from error
    return fetch_model(model)


def local_copy(model: Model) -> Path | None:
    """The file that is named or cached, if any. Nothing is downloaded, and nothing checked."""
    if chosen := os.environ.get(model.variable):
        return Path(chosen).expanduser()
    return cached if os.path.isfile(cached := _in_cache(model)) else None  # noqa: PTH113


def fetch_model(model: Model = NETWORK) -> ModelFile:
    """Return the model's file, downloading it unless the cache holds an intact copy.

    With such a copy, no connection is opened.
    """
    cached = _in_cache(model)
    with suppress(OSError):
        if (found := _hashed(cached)).sha256 == model.sha256:
            return found

    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    # The Xet transport reports on its transfers by itself; plain HTTPS does not.
    constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_XET = True
    place = model.repository, model.file
    try:
        # Asked first because it fails at once offline, where the download retries for 23 s.
        get_hf_file_metadata(hf_hub_url(*place, revision=model.revision), token=False, timeout=10)
        # The repository is public, so the user's token has no business in the request.
        path = hf_hub_download(
            *place, revision=model.revision, token=False, force_download=cached.is_file()
        )
        found = _hashed(Path(path))
    except Exception as error:  # the client raises its own, its transport's and the disk's
        cause = error.__cause__ or error
        reason = str(cause).strip().partition("\n")[0] or type(cause).__name__
        message = f"the {model.title} could not be downloaded ({reason})"
        raise HubError("model_unavailable", message) from error
    if found.sha256 != model.sha256:
        with suppress(OSError):
            found.path.resolve().unlink()
            found.path.unlink(missing_ok=True)
        raise HubError("model_unavailable", f"the downloaded {model.title} has the wrong SHA-256")
    return found


def _in_cache(model: Model) -> Path:
    from huggingface_hub import constants

    # The cache's layout is documented, and the client that would look there is slow to import.
    folder = Path(constants.HF_HUB_CACHE, "--".join(["models", *model.repository.split("/")]))
    return folder / "snapshots" / model.revision / model.file


def _hashed(path: Path) -> ModelFile:
    return _hashed_once(path, identity_of(path))


@lru_cache(maxsize=4)
def _hashed_once(path: Path, _: object) -> ModelFile:
    with path.open("rb") as file:
        return ModelFile(path, hashlib.file_digest(file, "sha256").hexdigest())
