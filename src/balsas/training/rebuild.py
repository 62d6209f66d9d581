"""Making the shipped parameters again from public data."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from balsas.audio.detector import VoiceActivityDetector
from balsas.backend.fitting import Validation
from balsas.core.arrays import Array
from balsas.core.errors import UsageError
from balsas.core.method import Compute
from balsas.core.parallel import count_threads, map_in_order, serial_algebra
from balsas.core.pooling import Pooler
from balsas.core.progress import Progress, silent, tracked
from balsas.formats.npz import write_npz
from balsas.formats.population import read_population
from balsas.methods.fusion import Fusion
from balsas.methods.phonetic import classifier
from balsas.methods.registry import (
    BUILT_IN,
    DEFAULT,
    WORD_FREQUENCY,
    make_recipe,
    needs_text,
    shipped_labels,
)
from balsas.parameters import parameter_file
from balsas.pipeline import diarizers
from balsas.pipeline.systems import naming_remedies
from balsas.simulation.chain import Surroundings
from balsas.system import voice_types
from balsas.system.calibrated import Calibrated
from balsas.system.shared_words import SHARED_WORDS
from balsas.system.storage import load_members, load_system, save_system
from balsas.training.classes import fit_classifiers, label_frames
from balsas.training.detector import draw_scenes, fit_detector
from balsas.training.diarizer import fit_calibrators, fit_voice_axes
from balsas.training.shared_words import fit_shared_words
from balsas.training.systems import fit_systems
from balsas.training.takes import Augmenter, Session, group_sessions, read_session
from balsas.training.train import read_noises, read_rooms
from balsas.training.voice_types import type_examples
from balsas.words.fitting import rebuild_word_frequency

PARTS = [
    "detector",
    classifier.NAME,
    *shipped_labels(),
    SHARED_WORDS,
    diarizers.NAME,
    voice_types.NAME,
    WORD_FREQUENCY,
]  # each rests on those before it
# Each folder of speakers, and whether its people are anonymous or children.
_SPEECH = {"train": False, "cohort": False, "diverse/train": True}


def rebuild(
    data: Path,
    output: Path,
    *,
    only: Sequence[str] = (),
    threads: int | None = None,
    progress: Progress = silent,
) -> dict[str, dict[str, Validation]]:
    """Train the shipped parameters into `output`, and return the validations by system and band.

    `data` holds the folders that docs/training.md lists. `only` names some of `PARTS`.
    """
    if unknown := set(only) - set(PARTS):
        raise UsageError("unknown_method", f"no {min(unknown)!r}; choose from {', '.join(PARTS)}")
    wanted = set(only or PARTS)
    compute = Compute(count_threads(threads), exact=False)
    output.mkdir(parents=True, exist_ok=True)
    read = read_training_data(data)
    sessions = read.sessions
    # Four takes of each digit make a session, so that calibration meets repeated enrolment.
    spoken = read_population(data / "speech/digits")
    digits = group_sessions(replace(one, session=str(int(one.session) // 4)) for one in spoken)
    with naming_remedies(), serial_algebra():
        if "detector" in wanted:
            speech = read_speech(sessions, threads, progress)
            scenes = draw_scenes(
                speech, read.noises, read.rooms, threads=threads, progress=progress
            )
            pooled = [scene for group in scenes.values() for scene in group]
            fit_detector(pooled, progress=progress).save(parameter_file("detector", output))
        detector = VoiceActivityDetector.load(parameter_file("detector", output))
        if classifier.NAME in wanted:
            fitted = fit_classifiers(label_frames(sessions, detector, progress))
            classifier.save_classifiers(parameter_file(classifier.NAME, output), fitted)
        augmenter = Augmenter(detector, read.surroundings, True, _warn)
        workshop = _Workshop(output, augmenter, compute, progress)
        free = [label for label in shipped_labels() if not needs_text(make_recipe(label))]
        validations = workshop.fit([label for label in free if label in wanted], sessions)
        validations |= workshop.fit(
            [x for x in shipped_labels() if x in wanted and x not in free], digits
        )
        if SHARED_WORDS in wanted:
            workshop.fit_shared_words(free, digits)
        if diarizers.NAME in wanted:
            workshop.fit_diarizer(sessions)
        if voice_types.NAME in wanted:
            neural = load_system(parameter_file(DEFAULT, output), compute)
            examples = type_examples(neural, sessions, augmenter, compute.threads, progress)
            voice_types.VoiceTypes.fit(*examples[:3]).save(parameter_file(voice_types.NAME, output))
        if WORD_FREQUENCY in wanted:
            validations[WORD_FREQUENCY] = rebuild_word_frequency(
                data / "transcripts", output, progress
            )
    return validations


@dataclass(frozen=True)
class _Workshop:
    """Fits the parts of the shipped parameters, and saves them in `output`."""

    output: Path
    augmenter: Augmenter
    compute: Compute
    progress: Progress

    def fit(self, labels: list[str], sessions: list[Session]) -> dict[str, dict[str, Validation]]:
        if not labels:
            return {}
        recipes = [make_recipe(label) for label in labels]
        members = (m for recipe in recipes if isinstance(recipe, Fusion) for m in recipe.members)
        kept = Fusion(tuple(label for label in members if label not in labels))
        ready = load_members(kept, self.compute, self.output)
        fitted = fit_systems(
            recipes, sessions, self.augmenter, self.compute, self.progress, ready, for_anyone=True
        )
        for label, found in zip(labels, fitted, strict=True):
            save_system(parameter_file(label, self.output), found.system, shipped=True)
        return {label: found.validations for label, found in zip(labels, fitted, strict=True)}

    def fit_shared_words(self, labels: list[str], digits: list[Session]) -> None:
        def fit(label: str) -> float:
            system = load_system(parameter_file(label, self.output), self.compute)
            return fit_shared_words(system, digits, replace(self.augmenter, simulate=False))

        found = map_in_order(fit, labels, self.compute.threads)
        shifts = dict(
            zip(labels, tracked(found, len(labels), "Digits", self.progress), strict=True)
        )
        write_npz(parameter_file(SHARED_WORDS, self.output), SHARED_WORDS, {"shifts": shifts}, {})

    def fit_diarizer(self, sessions: list[Session]) -> None:
        neural = load_system(parameter_file(DEFAULT, self.output), self.compute)
        if (network := diarizers.network_pooler(neural)) is None:
            raise UsageError("model_mismatch", "the diarizer needs a CAM++ network")
        mixtures = load_system(parameter_file(BUILT_IN, self.output), self.compute)
        assert isinstance(mixtures, Calibrated)
        axes = fit_voice_axes(mixtures, sessions, self.augmenter, self.compute.threads)
        built_in = diarizers.mixture_poolers(mixtures, axes)
        poolers: dict[str, Pooler] = {
            diarizers.NETWORK: network,
            **{str(band): one for band, one in built_in.items()},
        }
        calibrators = fit_calibrators(
            poolers, sessions, self.augmenter, self.compute.threads, self.progress
        )
        diarizers.save_calibrators(
            parameter_file(diarizers.NAME, self.output), calibrators, network, axes
        )


class TrainingData(NamedTuple):
    sessions: list[Session]
    noises: dict[str, list[Array]]  # by class
    rooms: list[Array]

    @property
    def surroundings(self) -> Surroundings:
        return Surroundings([clip for group in self.noises.values() for clip in group], self.rooms)


def read_training_data(data: Path) -> TrainingData:
    sessions = [
        replace(session, is_private=is_private)
        for name, is_private in _SPEECH.items()
        for session in group_sessions(read_population(data / "speech" / name))
    ]
    sessions.sort(key=lambda session: (session.speaker, session.name))
    classes = sorted(folder for folder in (data / "noise").iterdir() if folder.is_dir())
    noises = {folder.name: read_noises(folder, _warn) for folder in classes}
    return TrainingData(sessions, noises, read_rooms(data / "rooms", _warn))


def read_speech(sessions: list[Session], threads: int | None, progress: Progress) -> list[Array]:
    """Read each utterance as its own clip: noise floors differ, and speech labels rest on them."""
    read = map_in_order(lambda session: read_session(session, _warn), sessions, threads)
    return [clip for clips in tracked(read, len(sessions), "Reading", progress) for clip in clips]


def _warn(message: str) -> None:
    print(f"left out {message}", file=sys.stderr)
