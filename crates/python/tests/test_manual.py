"""Runs the Python blocks of each page of the manual, in order, in an empty folder."""

import doctest
import re
from pathlib import Path

import pytest

import hashmesh

ROOT = Path(__file__).parents[3]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_page(page, tmp_path, monkeypatch):
    pytest.importorskip("discretize")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {}
    for block in BLOCK.finditer(text):
        # The blank lines make a traceback name the page's own line.
        source = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        exec(compile(source, page, "exec"), names)  # noqa: S102


def test_the_package_docstring():
    assert doctest.testmod(hashmesh) == (0, 2)
