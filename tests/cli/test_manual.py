import re
import shlex
import shutil

import numpy as np
import pytest
import soundfile
import typer
from typer.testing import CliRunner

import balsas
from balsas.cli.app import app
from support import CALL, INTERVIEW, RATE, ROOT, STRANGER, samples_of, wav_bytes

EXAMPLES = {
    page.name: code
    for page in sorted((ROOT / "docs").glob("*.md"))
    if (code := "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)))
}
CLAIMS = {
    "commands.md": lambda names: names["result"].llr > 0,
    "gallery.md": lambda names: names["found"].speaker == "Jonas",
    "live.md": lambda names: names["last"].decision == "accepted",
    "archive.md": lambda names: [hit.llr > 0 for hit in names["hits"]] == [True, True],
    "features.md": lambda names: names["histograms"].shape == (2, 32, 10),
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_python_examples_run(page, network, monkeypatch, tmp_path):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples").parent)
    names = {}
    exec(EXAMPLES[page], names)
    assert CLAIMS[page](names)


def test_every_command_and_option_is_documented():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    pending, missing = [typer.main.get_command(app)], []
    for command in pending:
        pending += getattr(command, "commands", {}).values()
        flags = [flag for p in command.params for flag in (*p.opts, *p.secondary_opts)]
        words = [command.name or "", *(flag for flag in flags if flag.startswith("-"))]
        missing += [word for word in words if word not in manual]
    assert missing == []


# The server's and the cluster's commands run in their own tests. A whole rebuild takes an hour.
COMMANDS = {
    page.name: lines
    for page in sorted((ROOT / "docs").glob("*.md"))
    if (
        lines := [
            shlex.split(line, comments=True)[1:]
            for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
            for line in block.splitlines()
            if line.strip().startswith("balsas")
            and not re.search("--scheduler|model rebuild", line)
        ]
    )
}


@pytest.fixture
def desk(network, shared, few_takes, material, few_people, tmp_path, monkeypatch):
    """The files that the manual's commands name."""
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples").parent)
    shutil.copytree(few_people, "speakers")
    shutil.copytree(material / "people", "speakers-lt")
    for name, text, take in [
        ("digits", "0123456789", 0),
        ("ten-digits", "0123456789", 0),
        ("reply", "40719", 1),
        *((name, "123", take) for take, name in enumerate(("take1", "take2", "attempt"))),
    ]:
        clips = [samples_of(shared / f"speech/digits/george/{d}_{take}.flac") for d in text]
        soundfile.write(f"{name}.wav", np.concatenate([np.pad(c, RATE // 10) for c in clips]), RATE)
    shutil.copy(INTERVIEW, "interview.mp4")
    shutil.copy(shared / "inputs/intercept.amr", "call.amr")
    (tmp_path / "trials.txt").write_text(
        f"{INTERVIEW}\t{CALL}\ttarget\n{STRANGER}\t{CALL}\tnontarget\n"
    )
    (tmp_path / "other-tool.txt").write_text(f"{INTERVIEW}\t{CALL}\t2\n{STRANGER}\t{CALL}\t-1\n")
    (tmp_path / "received").mkdir()
    for name in ("interview.mp4", "call.amr"):
        shutil.copy(name, "received")
    return tmp_path


@pytest.mark.parametrize("page", COMMANDS)
def test_the_commands_run(page, desk):
    if page == "conversations.md":
        (desk / "interview.mp4").write_bytes(
            wav_bytes(np.r_[samples_of(STRANGER), samples_of(INTERVIEW)])
        )
        balsas.diarize("interview.mp4", output=(labels := desk / "interview.TextGrid"))
        labels.write_text(labels.read_text().replace("voice-2", "suspect"))
    token = None
    for arguments in COMMANDS[page]:
        done = CliRunner().invoke(app, [token if word == "TOKEN" else word for word in arguments])
        # The reply to a prompt cannot have its random digits.
        assert done.exit_code in ((0, 1) if "TOKEN" in arguments else (0,)), (
            arguments,
            done.output,
        )
        assert isinstance(done.exception, SystemExit | None)
        token = next(iter(re.findall(r"Prompt: (\w+)", done.output)), None)
