"""Writes YAML that means the same to every reader, of version 1.1 or 1.2."""

import re
from typing import Any

import yaml

# PyYAML quotes what it would itself misread. These are what other readers would: 1e3, 0o7, 089, y.
_AMBIGUOUS = re.compile(r"[-+.]*[0-9][0-9a-fA-FoxX_.+-]*|[yYnN]")
# A long command stays on one line, where it can be searched for and compared.
_WIDTH = 2**30


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # With line ends as escapes, an editor that trims or converts lines changes no value.
    style = '"' if not text.isprintable() else "'" if _AMBIGUOUS.fullmatch(text) else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def write_yaml(document: Any) -> bytes:
    text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_WIDTH)
    return text.encode()
