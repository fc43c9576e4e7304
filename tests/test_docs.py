"""Run each page's ```python and ```sh examples in order, in a folder that holds the demo town's files.

Of a shell block, the lines that start with `byroad` run. Others, such as `pip install`, don't.
"""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import typer
from commands import run

from byroad.cli.app import app
from byroad.demo.town import generate_town

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
# These run until they are stopped, need a network or a cluster, or have a test of their own.
NOT_RUN = re.compile(r"byroad (serve|demo)|--roads osm|--background|--scheduler")
SALES_KEPT = 400


@pytest.fixture(scope="module")
def town_files(tmp_path_factory):
    folder, town = tmp_path_factory.mktemp("town"), generate_town()
    replace(town, sales=town.sales[:SALES_KEPT], readings=town.readings[:SALES_KEPT]).write(folder)
    return folder


def run_shell(block):
    for line in block.replace("\\\n", " ").splitlines():
        if line.startswith("byroad ") and not NOT_RUN.search(line):
            command, _, output = line.partition(" > ")
            printed = run(*shlex.split(command, comments=True)[1:]).out
            if output:
                Path(output.split()[0]).write_text(printed, "utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, town_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(town_files, tmp_path / "work"))
    names = {}
    for language, block in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        else:
            run_shell(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_page_of_commands_has_every_command_and_option_and_no_others():
    page, commands = (
        (ROOT / "docs" / "reference" / "commands.md").read_text("utf-8"),
        typer.main.get_command(app).commands,
    )
    params = [each for command in commands.values() for each in command.params]
    options = {name for each in params for name in each.opts + each.secondary_opts}
    assert set(re.findall(r"^## `(\w+)`", page, re.MULTILINE)) == set(commands)
    assert set(re.findall(r"(?<![\w-])--[a-z][\w-]*", page)) == {name for name in options if name.startswith("--")} | {
        "--help",
        "--version",
    }
