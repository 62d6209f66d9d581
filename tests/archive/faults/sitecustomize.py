"""On the path of a test's processes: opening a file named crash.* kills the decoder's process."""

import os
import signal

import av

_open = av.open


def _crashing(file, *arguments, **options):
    if "crash." in str(getattr(file, "name", "")):
        os.kill(os.getpid(), signal.SIGSEGV)
    return _open(file, *arguments, **options)


av.open = _crashing
