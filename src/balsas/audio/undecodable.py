"""Formats that can be recognised but not decoded, and how to convert them."""

import re

from balsas.core.errors import InputError

HEAD_BYTES = 1024

_FORMATS = (
    (
        rb"(?s)NIST_1A.*sample_coding -s\d+ (mu-?law|ulaw|alaw),embedded-shorten",
        "shorten-compressed μ-law or A-law SPHERE",
        "the LDC's sph2pipe, as in `sph2pipe -p -f wav in.sph out.wav`",
    ),
    (rb"\x02?#!SILK_V3", "SILK, as WeChat and QQ save it", "a SILK decoder"),
    (rb"#!EVS_MC", "EVS", "the 3GPP reference decoder"),
    (rb"[\x02\x03](ds2|enc)", "DSS Pro (DS2)", "the dictation recorder's own software"),
    (rb"MS_VOICE", "Sony's DVF or MSV", "the recorder's own software"),
)


def refuse_if_known(name: str, head: bytes) -> None:
    for signature, title, tool in _FORMATS:
        if re.match(signature, head):
            cause = f"is {title}, which Balsas cannot decode; convert it to WAV with {tool}"
            raise InputError("not_audio", f"{name}: {cause}")
