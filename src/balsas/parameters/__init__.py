"""The trained parameters that ship with Balsas. `balsas model rebuild` makes them."""

from pathlib import Path

FOLDER = Path(__file__).parent


def parameter_file(label: str, folder: Path = FOLDER) -> Path:
    return folder / f"{label.replace(':', '.')}.npz"  # Windows forbids a colon
