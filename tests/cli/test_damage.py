import json

from support import ROOT, run_python


def test_damaged_inputs_are_answered_or_refused(network):
    done = run_python(ROOT / "tests/fuzzing.py", 300)
    outcomes = json.loads(done.stdout.splitlines()[-1])
    assert outcomes.keys() == {"answered", "refused"}, done.stdout
    assert "Traceback" not in done.stderr
