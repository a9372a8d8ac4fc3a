"""The manual's pages, and the fenced blocks in them."""

import re
from typing import NamedTuple

from tests.support.fleet import ROOT

PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}

_FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    text: str


def blocks(page):
    return [Block(language, text) for _, language, text in _FENCE.findall(PAGES[page].read_text())]


def prose(path):
    return _FENCE.sub("", path.read_text())
