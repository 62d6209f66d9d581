"""sherpa-onnx's diarization of one file, with the models that Balsas uses, on every core.

python benchmarks/peer_diarizer.py SEGMENTATION NETWORK AUDIO
"""

import os
import sys

import sherpa_onnx as peer
import soundfile

segmentation, network, audio = sys.argv[1:]
threads = len(os.sched_getaffinity(0))
pyannote = peer.OfflineSpeakerSegmentationPyannoteModelConfig(segmentation)
diarizer = peer.OfflineSpeakerDiarization(
    peer.OfflineSpeakerDiarizationConfig(
        peer.OfflineSpeakerSegmentationModelConfig(pyannote, num_threads=threads),
        peer.SpeakerEmbeddingExtractorConfig(network, num_threads=threads),
        peer.FastClusteringConfig(),
    )
)
for turn in diarizer.process(soundfile.read(audio, dtype="float32")[0]).sort_by_start_time():
    print(turn.start, turn.end, turn.speaker)
