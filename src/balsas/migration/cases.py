"""Checking case folders of earlier formats. They are evidence, so they are never rewritten."""

# How far a converted system's llr may lie from the recorded one.
TOLERANCE = 0.5

_RELEASES = {1: "0.1.0 (commit efafab9)"}


def notice_for(format_version: int) -> str:
    return (
        f"the case is of format {format_version}, so it was checked by its hashes and, within "
        f"{TOLERANCE} in the llr, by its converted system on its recorded intervals; "
        f"Balsas {_RELEASES[format_version]} repeats it exactly"
    )
