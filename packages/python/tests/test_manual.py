import os
import re
import subprocess
import sys

import pytest
from service import ROOT, Service

# What a page takes as given.
PRELUDES = {
    "python.md": "",
    "frameworks.md": "import os; url, token = os.environ['ANNALIST_URL'], os.environ['ANNALIST_TOKEN']",
}


@pytest.fixture
def empty_service(tmp_path_factory):
    service = Service(tmp_path_factory.mktemp("service"))
    yield service
    service.stop()


@pytest.mark.parametrize("name", PRELUDES)
def test_the_examples_run_and_print_what_their_comments_say(name, empty_service, tmp_path):
    page = (ROOT / "docs" / name).read_text(encoding="utf-8")
    program = "\n".join([PRELUDES[name], *re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)])
    said = re.findall(r"^ *print\(.*\)  # (.*)$", program, re.MULTILINE)
    environment = {**os.environ, "ANNALIST_URL": empty_service.url, "ANNALIST_TOKEN": empty_service.token}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert said
    assert (done.stderr, done.stdout.splitlines(), done.returncode) == ("", said, 0)
