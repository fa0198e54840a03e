"""What the manual points at exists: pages, headings, files, modules, commands and flags."""

import re
from itertools import takewhile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FOLDERS = ("lurewatch", "streams", "monitoring", "models", "graphstore", "benchmarks", "tests", "deploy")
USAGES = re.findall(
    r"^\| `(.+?)` \|", (ROOT / "docs/reference/commands.md").read_text().partition("\n## ")[0], re.MULTILINE
)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    return re.findall(r"\]\((?!https?://)([^)]+)\)", prose(page))


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.+)", prose(target), re.MULTILINE)
    return anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_a_file_and_its_heading(page):
    assert [link for link in links(page) if not leads_somewhere(link, page)] == []


@each_page
def test_named_files_and_modules_exist(page):
    text, top = page.read_text(), "|".join(FOLDERS)
    paths = re.findall(rf"[` ]((?:{top})/[\w/.-]*[\w/])[` \n]", text)
    modules = [ROOT / name.replace(".", "/") for name in re.findall(rf"-m ((?:{top})[\w.]*)", text)]
    assert [path for path in paths if not (ROOT / path).exists()] == []
    assert [path for path in modules if not (path.is_dir() or path.with_suffix(".py").exists())] == []


def test_the_readme_lists_every_page():
    listed = {ROOT / link.partition("#")[0] for link in links(PAGES[0])}
    assert set(PAGES[1:]) - listed == set()


def test_pages_that_the_code_names_exist():
    files = [file for folder in FOLDERS for kind in ("*.py", "*.yml") for file in (ROOT / folder).rglob(kind)]
    named = {link for file in files for link in re.findall(r"docs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text())}
    assert named
    assert [link for link in named if not leads_somewhere(link, PAGES[0])] == []


@pytest.mark.parametrize("usage", USAGES)
def test_each_listed_command_has_help_that_shows_its_flags(usage, cli):
    command = takewhile(str.isalpha, takewhile(str.islower, usage.split()))
    result = cli(*command, "--help")
    assert result.code == 0, result.err
    assert set(re.findall(r"--[a-z-]+", usage)) <= set(re.findall(r"--[a-z-]+", result.out))
