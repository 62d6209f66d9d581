import numpy as np
import pytest
import soundfile

import balsas
from balsas.formats.population import read_population
from balsas.metrics.detection import equal_error_rate
from support import CALL, INTERVIEW, RATE, STRANGER, samples_of, side_by_side, wav_bytes

pytestmark = pytest.mark.usefixtures("few_takes")


@pytest.fixture(scope="module")
def speakers(shared, tmp_path_factory):
    """For 30 speakers: two chapters, each as a file of up to 7 s."""
    folder, found = tmp_path_factory.mktemp("chapters"), {}
    for one in read_population(shared / "speech/train"):
        found.setdefault(one.speaker, {}).setdefault(one.session, []).append(one.path)

    def cut(files):
        longest = max(files, key=lambda file: file.stat().st_size)
        soundfile.write(
            path := folder / f"{longest.stem}.wav", samples_of(longest)[: 7 * RATE], RATE
        )
        return [path]

    returning = [[*sessions.values()][:2] for sessions in found.values() if len(sessions) > 1]
    return [[*map(cut, sessions)] for sessions in returning[:30]]


def lay_out(folder, speakers):
    for speaker, sessions in enumerate(speakers):
        for session, files in enumerate(sessions):
            place = folder / f"speaker {speaker}" / str(session)
            place.mkdir(parents=True)
            for file in files:
                (place / file.name).symlink_to(file)
    return folder


@pytest.mark.parametrize("method", ["neural", "gmm-ubm"])
def test_a_trained_system_tells_new_speakers_apart(network, method, speakers, tmp_path):
    population = lay_out(tmp_path / "people", speakers[:18])
    (population / "speaker 0/0/broken.wav").touch()
    legs = side_by_side(samples_of(INTERVIEW), samples_of(STRANGER))
    (population / "speaker 1/0/legs.wav").write_bytes(wav_bytes(legs))
    result = balsas.train(population, tmp_path / "own", method=method)
    assert (result.speakers, result.sessions) == (18, 36)
    assert len(result.warnings) == 3
    for words in ("no sex is given", "broken.wav: not an audio", "legs.wav: its channels hold"):
        assert words in str(result.warnings)

    new = speakers[18:30]
    pairs = [(known[0][0], probe[1][0]) for known in new for probe in new]
    llrs = balsas.score(pairs, system=tmp_path / "own").values.reshape(12, 12)
    same = np.eye(12, dtype=bool)
    assert equal_error_rate(llrs[same], llrs[~same]) < (0.05 if method == "neural" else 0.3)
    assert llrs[~same].mean() < 0 < llrs[same].mean()
    assert np.abs(llrs).max() <= np.log1p(45)  # the pairs of 18 speakers in three folds
    assert balsas.compare(INTERVIEW, CALL, system=tmp_path / "own").system == result.system


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("phonetic-gmm", {"labels": "rules", "components": 8}),
        ("phonetic-gmm", {"model": "grown", "components": 4}),
        ("svm", {"components": 8}),
        ("group-delay", {"bins": 24}),
        ("vq", {"variant": "histogram"}),
        ("fusion", {"members": "sphericity+gmm:formants"}),
    ],
    ids=str,
)
def test_training_calibrates_other_settings(method, settings, speakers, tmp_path):
    population = lay_out(tmp_path / "people", speakers[:18])
    balsas.train(population, tmp_path / "own", method=method, settings=settings, simulate=False)
    pairs = [(known[0][0], probe[1][0]) for known in speakers[18:30] for probe in speakers[18:30]]
    llrs = balsas.score(pairs, system=tmp_path / "own").values.reshape(12, 12)
    same = np.eye(12, dtype=bool)
    assert np.isnan(llrs).mean() < 0.1  # a file may be too brief for some methods
    assert np.nanmean(llrs[~same]) < min(0, np.nanmean(llrs[same]) - 0.5)


def test_settings_need_training_and_training_repeats(speakers, tmp_path):
    options = {"method": "gmm-ubm", "settings": {"components": "16"}}
    with pytest.raises(balsas.UsageError, match="balsas train"):
        balsas.compare(INTERVIEW, CALL, **options)
    places = {threads: lay_out(tmp_path / str(threads), speakers[:15]) for threads in (1, 2)}
    first, second = (
        balsas.train(population, tmp_path / "own", simulate=False, threads=threads, **options)
        for threads, population in places.items()
    )
    assert first.system == second.system
    assert (
        balsas.compare(INTERVIEW, CALL, system=tmp_path / "own", **options).system == first.system
    )
    with pytest.raises(balsas.UsageError, match="is a gmm-ubm system"):
        balsas.compare(INTERVIEW, CALL, system=tmp_path / "own", method="neural")


def test_a_population_without_second_sessions_is_refused(speakers, tmp_path):
    population = lay_out(tmp_path / "people", [sessions[:1] for sessions in speakers])
    with pytest.raises(balsas.InputError, match=r"people: .* two or more recording sessions"):
        balsas.train(population, tmp_path / "own", method="gmm-ubm")
    assert not (tmp_path / "own").exists()
