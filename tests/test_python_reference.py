import runpy

from support import ROOT


def test_the_python_reference_is_up_to_date():
    script = runpy.run_path(str(ROOT / "docs/make_python_reference.py"))
    is_current = script["PAGE"].read_text(encoding="utf-8") == script["page"]()
    assert is_current, "run `python docs/make_python_reference.py`"
