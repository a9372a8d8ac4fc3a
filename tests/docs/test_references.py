"""Links lead somewhere, and whatever the product has can be found in the manual."""

import json
import re

import click
import pytest

from taskflow.cli.main import main
from taskflow.settings import Settings
from tests.docs.pages import PAGES, prose
from tests.support.fleet import ROOT


def links(path):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(path))


def anchors(path):
    headings = re.findall(r"^#+ (.+)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, source):
    name, _, anchor = link.partition("#")
    target = source.parent / name if name else source
    return target.exists() and (not anchor or anchor in anchors(target))


def command_names(group):
    context = click.Context(group)
    for name in group.list_commands(context):
        yield name
        if isinstance(command := group.get_command(context, name), click.Group):
            yield from command_names(command)


def words_in_code(text):
    return set(re.findall(r"[\w.-]+", " ".join(re.findall(r"`([^`]+)`", text))))


@pytest.mark.parametrize("path", [*PAGES.values(), ROOT / "CHANGELOG.md"], ids=lambda p: p.name)
def test_links_and_anchors_resolve(path):
    assert [link for link in links(path) if not resolves(link, path)] == []


def test_the_readme_lists_every_page():
    listed = {ROOT / link for link in links(PAGES["README"])}
    assert set(PAGES.values()) - listed == {PAGES["README"]}


def test_every_setting_is_listed():
    names = set(Settings.__struct_fields__)
    assert names - words_in_code(prose(PAGES["settings"])) == set()
    example = re.findall(r"^# TASKFLOW_(\w+)=", (ROOT / ".env.example").read_text(), re.MULTILINE)
    assert {name.lower() for name in example} == names | {"config"}


def test_every_command_is_named():
    assert set(command_names(main)) - words_in_code(prose(PAGES["cli"])) == set()


def test_every_part_of_an_endpoints_path_is_named():
    paths = json.loads((ROOT / "docs/openapi.json").read_text())["paths"]
    parts = {part for path in paths for part in path.split("/") if part and "{" not in part}
    assert parts - words_in_code(prose(PAGES["rest"])) == set()
