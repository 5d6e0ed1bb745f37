import os
import re
import subprocess
import sys

import pytest
from service import ROOT, Service

PAGES = [page for page in sorted((ROOT / "docs").rglob("*.md")) if "```python\n" in page.read_text(encoding="utf-8")]


@pytest.fixture
def empty_service(tmp_path_factory):
    service = Service(tmp_path_factory.mktemp("service"))
    yield service
    service.stop()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_print_what_their_comments_say(page, empty_service, tmp_path):
    text = page.read_text(encoding="utf-8")
    program = "\n".join(re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    said = re.findall(r"^ *print\(.*\)  # (.*)$", program, re.MULTILINE)
    environment = {**os.environ, "ANNALIST_URL": empty_service.url, "ANNALIST_TOKEN": empty_service.token}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert said
    assert (done.stderr, done.stdout.splitlines(), done.returncode) == ("", said, 0)
