"""Finding the network's file: `BALSAS_MODEL`, then the hub's cache, then the hub."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from balsas.core.errors import HubError, UnavailableError

REPOSITORY = "csukuangfj/speaker-embedding-models"
REVISION = "0743f301363dec56491a490f6d6cbc9d67f9a3bf"
FILE = "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
SHA256 = "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2"

HOW_TO_GET = "run `balsas model fetch` while online, or set BALSAS_MODEL to a copy of the network"


@dataclass(frozen=True)
class ModelFile:
    path: Path
    sha256: str


def find_model(given: Path | None = None) -> ModelFile:
    if chosen := given or os.environ.get("BALSAS_MODEL"):
        try:
            return _hashed(Path(chosen).expanduser())
        except OSError as error:
            message = f"{'' if given else 'BALSAS_MODEL is '}{chosen}: {error.strerror}"
            raise UnavailableError("model_unavailable", message) from error
    return fetch_model()


def fetch_model() -> ModelFile:
    """The default network. No connection is opened when a sound copy is in the cache."""
    from huggingface_hub import constants

    # The cache's layout is documented, and the client that would look there is slow to import.
    folder = Path(constants.HF_HUB_CACHE, "--".join(["models", *REPOSITORY.split("/")]))
    cached = folder / "snapshots" / REVISION / FILE
    if cached.is_file() and (model := _hashed(cached)).sha256 == SHA256:
        return model

    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    # The Xet transport reports on its transfers by itself; plain HTTPS does not.
    constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_XET = True
    try:
        # Asked first because it fails at once offline, where the download retries for 23 s.
        url = hf_hub_url(REPOSITORY, FILE, revision=REVISION)
        get_hf_file_metadata(url, token=False, timeout=10)
        # The repository is public, so the user's token has no business in the request.
        path = hf_hub_download(
            REPOSITORY, FILE, revision=REVISION, token=False, force_download=cached.is_file()
        )
    except Exception as error:  # the client raises its own, its transport's and the disk's
        cause = error.__cause__ or error
        reason = str(cause).strip().partition("\n")[0] or type(cause).__name__
        message = f"the network could not be downloaded ({reason})"
        raise HubError("model_unavailable", message) from error
    model = _hashed(Path(path))
    if model.sha256 != SHA256:
        model.path.resolve().unlink()
        model.path.unlink(missing_ok=True)
        raise HubError("model_unavailable", "the downloaded network has the wrong SHA-256")
    return model


def _hashed(path: Path) -> ModelFile:
    with path.open("rb") as file:
        return ModelFile(path, hashlib.file_digest(file, "sha256").hexdigest())
