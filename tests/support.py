"""Where test material lies, and small ways to make more."""

import io
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr

from balsas.audio.decoding import read_mono
from balsas.audio.source import as_source

ROOT = Path(__file__).parent.parent
SHARED = Path(os.environ.get("BALSAS_SHARED", ROOT.parent / "shared"))
INTERVIEW, CALL, STRANGER = (
    ROOT / "examples" / name for name in ("interview.ogg", "call.wav", "stranger.ogg")
)
RATE = 16_000
KNOWN = "#[known] *a*_$b$ <ž>.wav"  # the known exhibit of the `material` fixture
SIGNED = {  # the keys of a case file that make its report a laboratory's own
    "reference": "FL-17",
    "qualifications": "Ten years in phonetics",
    "listening_notes": "Read English on both sides",
    "declaration": "This opinion is my own",
    "signature": "Head of the laboratory",
}


@cache
def _decoded(path):
    return read_mono(as_source(path))


def samples_of(path):
    return _decoded(path).copy()


def wav_bytes(samples, rate=RATE, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, **{"format": "WAV", "subtype": "FLOAT", **options})
    return file.getvalue()


def mulaw(samples):
    """As a telephone line carries them, without a header."""
    return wav_bytes(soxr.resample(samples, RATE, 8000), 8000, format="RAW", subtype="ULAW")


def side_by_side(*channels):
    length = max(map(len, channels))
    return np.column_stack([np.pad(channel, (0, length - len(channel))) for channel in channels])


def run_python(*arguments, **environment):
    """A fresh process. An environment variable given as None is removed."""
    merged = {k: str(v) for k, v in {**os.environ, **environment}.items() if v is not None}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=merged, capture_output=True, text=True, timeout=600)


def run_balsas(*arguments, **environment):
    done = run_python("-m", "balsas", *arguments, **environment)
    assert "Traceback" not in done.stderr, done.stderr
    return done
