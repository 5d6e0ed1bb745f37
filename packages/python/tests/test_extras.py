import subprocess
import sys

import agents
import pytest
from agents.tracing.traces import NoOpTrace
from langsmith.utils import tracing_is_enabled

# Python fails the import of a module that is None here, as it would if the module were not installed.
WITHOUT_FRAMEWORKS = "import sys; sys.modules.update(langchain=None, langchain_core=None, langgraph=None, agents=None)"


@pytest.mark.parametrize("extra", ["langchain", "langgraph", "openai-agents"])
def test_the_client_needs_no_framework_and_an_integration_says_what_to_install(extra):
    program = f"{WITHOUT_FRAMEWORKS}; import annalist; print('loaded'); import annalist.{extra.replace('-', '_')}"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "loaded\n"
    assert done.stderr.endswith(f'pip install "./packages/python[{extra}]"\n')


def test_the_frameworks_send_no_traces_from_these_tests():
    assert tracing_is_enabled() is False
    assert isinstance(agents.trace("test"), NoOpTrace)
