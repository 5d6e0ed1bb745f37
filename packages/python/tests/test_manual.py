import os
import re
import subprocess
import sys

from service import ROOT


def test_the_examples_run_and_print_what_their_comments_say(service, tmp_path):
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    program = "\n".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    said = re.findall(r"^ *print\(.*\)  # (.*)$", program, re.MULTILINE)
    environment = {**os.environ, "ANNALIST_URL": service.url, "ANNALIST_TOKEN": service.token}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert said
    assert (done.stderr, done.stdout.splitlines(), done.returncode) == ("", said, 0)
