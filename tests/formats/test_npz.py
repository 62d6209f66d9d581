import numpy as np
import pytest

from balsas import UnavailableError
from balsas.core.arrays import pack, unpack
from balsas.formats import npz
from balsas.formats.drafts import replacing


def test_round_trip_for_the_owner_alone(tmp_path):
    items = [{"frames": np.ones((2, 3))}, {"frames": np.zeros((5, 3))}]
    npz.write_npz(tmp_path / "x", "system", {"note": "Įž"}, pack(items))
    header, arrays = npz.read_npz(tmp_path / "x", "system")
    assert header["note"] == "Įž"
    np.testing.assert_equal(unpack(arrays), items)
    assert (tmp_path / "x").stat().st_mode & 0o077 == 0


def test_a_newer_format_is_refused(tmp_path):
    npz.write_npz(tmp_path / "x", "system", {"format": npz.FORMAT_VERSION + 1}, {})
    with pytest.raises(UnavailableError, match="newer Balsas"):
        npz.read_npz(tmp_path / "x", "system")


def test_pickles_and_fragments_are_refused(tmp_path):
    np.savez(tmp_path / "pickled.npz", header=np.array([{}], object))
    npz.write_npz(tmp_path / "whole", "system", {}, {"a": np.arange(999)})
    (tmp_path / "half").write_bytes((tmp_path / "whole").read_bytes()[:600])
    for name in ("pickled.npz", "half"):
        with pytest.raises(UnavailableError, match="not a Balsas system"):
            npz.read_npz(tmp_path / name, "system")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "x").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "x") as file:
        file.write(b"new")
        raise ZeroDivisionError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
