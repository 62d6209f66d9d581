"""Training the phonetic classifier on speech whose transcripts are force-aligned."""

from collections.abc import Sequence

from balsas.audio.decoding import read_mono
from balsas.audio.detector import VoiceActivityDetector
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.core.arrays import Array
from balsas.core.method import Band
from balsas.core.progress import Progress, tracked
from balsas.core.speech import RATE
from balsas.methods.phonetic.classifier import Classifier, classifier_input
from balsas.methods.phonetic.labels import Aligner
from balsas.training.takes import Session

_UTTERANCES_EACH = 2
_ONE_BLOCK_SECONDS = 30

Examples = dict[Band, list[tuple[Array, Array]]]


def label_frames(
    sessions: Sequence[Session], detector: VoiceActivityDetector, progress: Progress
) -> Examples:
    """Force-align a little of every session, and return (input, frame labels) pairs by band."""
    aligner = Aligner()
    examples: Examples = {band: [] for band in Band}
    chosen = [u for session in sessions for u in session.utterances[:_UTTERANCES_EACH] if u.text]
    for utterance in tracked(chosen, len(chosen), "Aligning", progress):
        samples = read_mono(as_source(utterance.path))
        found = read_recording(as_source((samples, RATE)), detector).distinct
        if not found or len(samples) > _ONE_BLOCK_SECONDS * RATE:
            continue
        if (labels := aligner.labels(samples, utterance.text)) is not None:
            for band, pairs in examples.items():
                frames = classifier_input(next(found[0].blocks()), band)
                pairs.append((frames, labels[: len(frames)]))
    return examples


def fit_classifiers(examples: Examples) -> dict[Band, Classifier]:
    return {band: Classifier.fit(pairs) for band, pairs in examples.items()}
