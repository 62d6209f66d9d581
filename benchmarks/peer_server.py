"""A minimal verification server around sherpa-onnx: peer_server.py MODEL KNOWN THREADS PORT."""

import io
import sys

import numpy as np
import sherpa_onnx
import soundfile
import uvicorn
from fastapi import FastAPI, UploadFile

app = FastAPI()
model, known, threads, port = sys.argv[1:]
extractor = sherpa_onnx.SpeakerEmbeddingExtractor(
    sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=model, num_threads=int(threads))
)


def embed(file):
    samples, rate = soundfile.read(file, dtype="float32")
    stream = extractor.create_stream()
    stream.accept_waveform(rate, samples)
    stream.input_finished()
    vector = np.array(extractor.compute(stream))
    return vector / np.linalg.norm(vector)


enrolled = embed(known)


@app.post("/v1/verify")
def verify(audio: UploadFile):
    return {"accepted": bool(embed(io.BytesIO(audio.file.read())) @ enrolled > 0.5)}


uvicorn.run(app, port=int(port), log_level="warning")
