"""What the benchmarks share: their arguments, the rendered tasks, and whole-process timing."""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import time
from pathlib import Path

BALSAS = Path(sys.executable).with_name("balsas")
AUDIOBOOKS = ["clean", "short", "phone", "dialogue"]
DIVERSE = [
    f"{population}{line}"
    for line in ("", "-phone")
    for population in ("languages", "children", "accented", "emotional")
]


def parse_arguments(description, *, render=True, **defaults):
    """`defaults` become options; a list becomes one that takes several values."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("shared", type=Path, help="the folder with bench/, models/ and speech/")
    parser.add_argument("--work", type=Path, default=Path("build/tasks"), help="for the tasks")
    for name, default in defaults.items():
        kind = {"nargs": "+"} if isinstance(default, list) else {"type": type(default)}
        parser.add_argument(f"--{name}", default=default, **kind)
    arguments = parser.parse_args()
    os.environ["BALSAS_MODEL"] = str(arguments.shared / "models/campplus.onnx")
    os.environ["BALSAS_SEGMENTATION"] = str(arguments.shared / "models/segmentation.onnx")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    if render and not (arguments.work / "dialogue/trials.txt").exists():
        maker = arguments.shared / "bench/make_tasks.py"
        run([sys.executable, maker, arguments.shared / "speech/eval", arguments.work])
    if render and not (arguments.work / "languages-phone/trials.txt").exists():
        maker = arguments.shared / "bench/make_diverse_tasks.py"
        run([sys.executable, maker, arguments.shared / "speech/diverse/eval", arguments.work])
    return arguments


def run(command):
    """A word that is a function is called anew for each run."""
    words = [str(word() if callable(word) else word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode not in (0, 3):  # 3: some files were refused, and the rest scored
        sys.exit(done.stderr)
    return done.stdout


def side_by_side(commands, repeats):
    """Each command's median wall time, with the runs interleaved."""
    times = [[] for _ in commands]
    for _ in range(repeats):
        for command, taken in zip(commands, times, strict=True):
            start = time.perf_counter()
            run(command)
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def measure(command, repeats=3):
    """The least time of some runs, and the peak resident memory in MB."""
    # A child's peak starts at its parent's, so a small process stands between.
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    runs = [run([sys.executable, "-c", launcher, *command]).split() for _ in range(repeats)]
    return min((float(seconds), int(peak) / 1024) for seconds, peak in runs)


def processor():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    facts = {k.strip(): v.strip() for k, _, v in (line.partition(":") for line in lines)}
    features = {"avx2", "avx512_vnni", "avx512_bf16", "amx_int8"} & {
        *facts.get("flags", "").split()
    }
    name = facts.get("model name", platform.processor())
    return f"{name} (family {facts.get('cpu family')}; {', '.join(sorted(features))})"
