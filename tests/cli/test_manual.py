import re
import shutil

import pytest
import typer

from balsas.cli.app import app
from support import ROOT

EXAMPLES = {
    page.name: code
    for page in sorted((ROOT / "docs").glob("*.md"))
    if (code := "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)))
}
CLAIMS = {
    "commands.md": lambda names: names["result"].llr > 0,
    "gallery.md": lambda names: names["found"].speaker == "Jonas",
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
