"""Every benchmark in turn, and so every figure in the docs. It takes some hours on two cores."""

import subprocess
import sys
from pathlib import Path

from common import parse_arguments

FOLDER = Path(__file__).parent
BENCHMARKS = """accuracy stages wrong_speech conversations prompts gallery million live cases words
publications archive server distortions detector speed overview long_pair libraries""".split()


def main():
    arguments = parse_arguments(__doc__, only=[*BENCHMARKS, "fuzzing"])
    commands = {
        name: [FOLDER / f"{name}.py", arguments.shared, "--work", arguments.work]
        for name in BENCHMARKS
    }
    commands["fuzzing"] = [FOLDER.with_name("tests") / "fuzzing.py", "10000"]
    failed = []
    for name in arguments.only:
        print(f"\n# {name}", flush=True)
        if subprocess.run([sys.executable, *commands[name]]).returncode:
            failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
