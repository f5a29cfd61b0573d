"""Run it with `pytest`. It needs twine and pip on the PATH."""

import subprocess
import zipfile
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest


@pytest.fixture
def wheel(tmp_path):
    """The smallest of wheels. Your own tests would build your project."""
    path = tmp_path / "demo-1.0-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("demo.py", "")
        info = "demo-1.0.dist-info"
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    return path


def test_what_is_uploaded_can_be_installed(index, wheel, tmp_path):
    login = ["-u", "__token__", "-p", index.token]
    subprocess.run(["twine", "upload", "--repository-url", index.uploadUrl, *login, wheel], check=True)
    subprocess.run(["pip", "install", "-i", index.indexUrl, "-t", tmp_path / "site", "demo"], check=True)
    assert (tmp_path / "site" / "demo.py").exists()


def test_each_test_has_an_index_of_its_own(index):
    with pytest.raises(HTTPError, match="404"):
        urlopen(f"{index.indexUrl}demo/")
