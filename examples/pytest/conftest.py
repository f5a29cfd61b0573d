"""A throwaway package index for pytest. It needs express-pypi on the PATH."""

import json
import subprocess
from types import SimpleNamespace

import pytest


@pytest.fixture
def index():
    """An empty index, with the attributes url, indexUrl, uploadUrl and token."""
    command = ["express-pypi", "serve", "--memory", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            line = server.stdout.readline()
            assert line, "express-pypi did not start: see the captured stderr"
            yield SimpleNamespace(**json.loads(line))
        finally:
            server.terminate()
