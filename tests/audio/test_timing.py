"""Every second of a file is read, and lies where a player shows it."""

import io
import json
import struct
import subprocess
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

import balsas
from balsas.audio.decoding import read_mono
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.migration.times import as_played
from support import INTERVIEW, RATE, STRANGER, run_balsas, samples_of, side_by_side, wav_bytes

TIMED = [
    ("mkv", "flac"),
    ("mkv", "aac"),
    ("mov", "aac"),
    ("mp4", "aac"),
    ("ts", "mp2"),
    ("mkv", "libopus"),
]
JOINED = [
    ("wav", "pcm_s16le"),
    ("aiff", "pcm_s16be"),
    ("au", "pcm_mulaw"),
    ("flac", "flac"),
    ("ogg", "libvorbis"),
    ("opus", "libopus"),
    ("webm", "libopus"),
    ("m4a", "aac"),
    ("mp3", "libmp3lame"),
    ("aac", "aac"),
    ("w64", "pcm_s16le"),
    ("caf", "pcm_s16le"),
    ("flv", "aac"),
]
PICTURE = "-f", "lavfi", "-i", "color=s=16x16:r=5:d=2"


def turn(path, start=0.0, seconds=2.0):
    return samples_of(path)[int(start * RATE) :][: int(seconds * RATE)]


def convert(folder, samples, name, *options, before=()):
    command = ["ffmpeg", "-v", "error", "-y", *before, "-i", "-", *map(str, options), folder / name]
    subprocess.run(command, input=wav_bytes(samples), check=True)
    return folder / name


def probe(path):
    """For each frame of the audio: when it plays, and for how long."""
    entries = "format=start_time:stream=sample_rate:frame=pts_time,nb_samples"
    options = "-v", "error", "-select_streams", "a:0", "-of", "json", "-show_entries", entries
    found = json.loads(subprocess.check_output(["ffprobe", *options, path]))
    zero, rate = (
        float(found["format"].get("start_time", 0)),
        int(found["streams"][0]["sample_rate"]),
    )
    frames = [(float(one["pts_time"]) - zero, one["nb_samples"] / rate) for one in found["frames"]]
    return np.array(frames).T


def place_of(part, whole):
    """In seconds, by the loudness of each 5 ms."""
    levels = [x[: len(x) // 80 * 80].reshape(-1, 80).std(axis=1) for x in (whole, part)]
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(levels[0], (0, 20)), len(levels[1]))
    return np.argmin(((windows - levels[1]) ** 2).sum(axis=1)) * 80 / RATE


@settings(max_examples=12)
@given(st.sampled_from(TIMED), st.floats(0, 9), st.floats(0, 12), st.sampled_from([0, 0.4, 7, 50]))
def test_delayed_and_interrupted_turns_lie_where_ffprobe_says(
    ffmpeg, tmp_path_factory, kind, cut, delay, gap
):
    first, second = turn(INTERVIEW, cut), turn(STRANGER, cut / 2)
    samples = np.r_[first, np.zeros(RATE, "f"), second]
    timing = f"asetpts='PTS+({delay:.3f}+{gap}*gte(T,2.5))/TB'"
    options = (
        "-af",
        timing,
        "-c:a",
        kind[1],
        "-c:v",
        "mpeg4",
        "-vsync",
        "0",
        "-dts_delta_threshold",
        "99",
    )
    path = convert(tmp_path_factory.mktemp("m"), samples, f"a.{kind[0]}", *options, before=PICTURE)
    times, lengths = probe(path)
    heard, before = read_mono(as_source(path)), np.cumsum(lengths) - lengths
    for part, played in (first, 0), (second, 3):
        frame = np.searchsorted(before, played, "right") - 1
        assert place_of(part, heard) == pytest.approx(
            times[frame] + played - before[frame], abs=0.12
        )


@settings(max_examples=20)
@given(
    st.sampled_from(JOINED), st.floats(0, 9), st.permutations([(16000, 1), (48000, 2), (24000, 1)])
)
def test_joined_turns_lie_where_ffprobe_says(ffmpeg, tmp_path_factory, kind, cut, shapes):
    folder, turns = tmp_path_factory.mktemp("m"), [turn(INTERVIEW, cut), turn(STRANGER, cut / 2)]
    files = [
        convert(
            folder, side_by_side(*[part] * channels), f"{n}.{kind[0]}", "-c:a", kind[1], "-ar", rate
        )
        for n, (part, (rate, channels)) in enumerate(zip(turns, shapes, strict=False))
    ]
    heard = read_mono(as_source(b"".join(file.read_bytes() for file in files)))
    assert place_of(turns[0], heard) == pytest.approx(0, abs=0.1)
    assert place_of(turns[1], heard) == pytest.approx(probe(files[0])[1].sum(), abs=0.15)


def test_a_gap_of_hours_is_not_held_and_old_times_move_with_it(ffmpeg, tmp_path):
    samples, timing = np.r_[turn(INTERVIEW), turn(STRANGER)], "asetpts='PTS+(5+7200*gte(T,2))/TB'"
    path = convert(
        tmp_path,
        samples,
        "a.mkv",
        "-af",
        timing,
        "-c:a",
        "flac",
        "-frame_size",
        256,
        before=PICTURE,
    )
    tracemalloc.start()
    recording = read_recording(as_source(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6  # the samples alone would take 460 MB
    assert recording.distinct[0].intervals[-1][1] == pytest.approx(7209, abs=0.3)
    assert [one.code for one in recording.findings] == ["gap"]
    moved = as_played(recording, 0, [(0.5, 1.5), (3, 4)])
    np.testing.assert_allclose(moved, [(5.5, 6.5), (7208, 7209)], atol=0.1)


@pytest.mark.parametrize("kind", ["WAV", "WAVEX", "RF64", "AIFF", "AU"])
def test_audio_past_a_stale_header_is_read(kind):
    samples = turn(INTERVIEW, 0, 9)
    short, whole = (wav_bytes(x, format=kind, subtype="PCM_16") for x in (samples[:RATE], samples))
    found = balsas.inspect(short + whole[len(short) :])
    assert (found.seconds, found.warnings) == (9, [])


@pytest.mark.parametrize(
    "tag",
    [b"LIST" + struct.pack("<I", 9001) + b"x" * 9002, b"ID3\x03\0\0\0\0\x40\0" + b"x" * 8192],
    ids=len,
)
def test_tags_after_the_audio_are_no_audio(tag):
    found = balsas.inspect(wav_bytes(turn(INTERVIEW), subtype="PCM_16") + tag)
    assert (found.seconds, found.warnings) == (2, [])


def test_a_track_that_gains_a_channel_keeps_both(ffmpeg, tmp_path):
    right = side_by_side(np.zeros(1), turn(STRANGER, 0, 5))
    parts = convert(tmp_path, turn(INTERVIEW), "a.aac"), convert(tmp_path, right, "b.aac")
    found = balsas.inspect(b"".join(part.read_bytes() for part in parts))
    assert [round(one.intervals[-1][1]) for one in found.by_channel] == [2, 7]


def test_what_cannot_be_read_is_named_and_nothing_is_claimed_about_it(ffmpeg, tmp_path):
    tracks = "-map", "0", "-map", "0", "-c:a:0", "flac", "-c:a:1", "alac"
    path = convert(tmp_path, samples_of(STRANGER), "a.mkv", *tracks)
    joined = STRANGER.read_bytes() + STRANGER.read_bytes()[:40] + bytes(999)
    for content, code in (
        (path.read_bytes().replace(b"A_ALAC", b"A_WHAT"), "unread_track"),
        (joined, "unread_part"),
    ):
        result = balsas.compare(INTERVIEW, content, method="gmm-ubm")
        assert [one.code for one in result.findings] == [code]
        assert (
            "the readable part of" in result.statement and "could not be read" in result.warnings[0]
        )


def headerless(subtype, rate):
    samples = soxr.resample(turn(INTERVIEW, 0, 4), RATE, rate)
    soundfile.write(file := io.BytesIO(), samples / 2, rate, subtype, format="RAW")
    return file.getvalue()


@pytest.mark.parametrize(
    ("extension", "subtype", "rate"),
    [
        ("ul", "ULAW", 8000),
        ("ULAW", "ULAW", 8000),
        ("al", "ALAW", 8000),
        ("alaw", "ALAW", 8000),
        ("sw", "PCM_16", 8000),
        ("sln16", "PCM_16", 16_000),
        ("vox", "VOX_ADPCM", 8000),
    ],
)
def test_telephone_formats_are_known_by_their_extensions(tmp_path, extension, subtype, rate):
    (path := tmp_path / f"call.{extension}").write_bytes(headerless(subtype, rate))
    found = balsas.inspect(path)
    assert (found.rate, found.seconds) == (rate, 4) and found.speech_seconds > 3
    path.write_bytes(wav_bytes(turn(INTERVIEW)))  # a header outranks the name
    assert balsas.inspect(path).seconds == 2


@pytest.mark.parametrize("name", ["call.raw", "call.dat", "call.wav"])
def test_other_headerless_audio_needs_its_rate_and_encoding(tmp_path, name):
    (path := tmp_path / name).write_bytes(headerless("PCM_16", 11_025))
    for options in ({}, {"encoding": "s16le"}):
        with pytest.raises(balsas.InputError, match="--rate and --encoding"):
            balsas.inspect(path, **options)
    result = balsas.compare(STRANGER, path, rate=11_025, encoding="s16le", method="gmm-ubm")
    assert (result.known[0].seconds, result.questioned.seconds) == (
        balsas.inspect(STRANGER).seconds,
        4,
    )


def test_the_options_reach_workers_and_stay_with_a_take(tmp_path):
    (tmp_path / "calls").mkdir()
    (path := tmp_path / "calls/call.raw").write_bytes(headerless("ALAW", 8000))
    options = "--rate", 8000, "--encoding", "alaw", "--method", "gmm-ubm"
    archive = balsas.Archive(tmp_path / "a", method="gmm-ubm")
    assert archive.index(path.parent).unusable == 1
    assert run_balsas("index", tmp_path / "a", path.parent, *options).returncode == 0
    assert archive.index(path.parent, rate=8000, encoding="alaw").unchanged == 1
    assert archive.index(path.parent, rate=10_000, encoding="alaw").seconds == 3.2
    assert run_balsas("enroll", tmp_path / "g", "A", path, *options).returncode == 0
    assert balsas.Gallery(tmp_path / "g").reenroll(tmp_path / "new", method="vq").takes == 1


def test_shorten_sphere_is_named_with_its_remedy():
    fields = "sample_rate -i 8000\nchannel_count -i 2\nsample_n_bytes -i 1\n"
    head = f"NIST_1A\n   1024\n{fields}sample_coding -s27 ulaw,embedded-shorten-v2.00\nend_head\n"
    with pytest.raises(balsas.InputError, match=r"SPHERE.*sph2pipe"):
        balsas.inspect(head.encode().ljust(1024) + b"ajkg" + bytes(9999))
