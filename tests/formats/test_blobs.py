import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from balsas.formats.blobs import DamagedBlobError, from_blob, to_blob

ARRAYS = st.dictionaries(
    st.text(max_size=6),
    npst.arrays(
        st.sampled_from(["<f2", "<f4", ">f8", "u1", "<i8", "?", "<U3"]),
        npst.array_shapes(min_dims=0, min_side=0, max_side=4),
    ),
    max_size=4,
)


@given(ARRAYS, st.integers(0, 9))
def test_arrays_come_back_whatever_the_padding(arrays, padding):
    found = from_blob(to_blob(arrays) + bytes(padding))
    described = [
        [(k, a.dtype, a.shape, a.tobytes()) for k, a in one.items()] for one in (found, arrays)
    ]
    assert described[0] == described[1]


@given(ARRAYS, st.integers(0, 10**6), st.booleans())
def test_any_damage_is_noticed(arrays, place, is_cut):
    blob = bytearray(to_blob(arrays))
    place %= len(blob)
    blob[place] ^= 1
    with pytest.raises(DamagedBlobError):
        from_blob(bytes(blob[:place] if is_cut else blob))


def test_objects_are_never_read():
    with pytest.raises(DamagedBlobError):
        from_blob(to_blob({"x": np.array([object()])}))
