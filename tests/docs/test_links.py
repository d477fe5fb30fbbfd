"""Every relative link of the docs leads to a file, and every anchor to a heading."""

import re

import pytest

from harness import ROOT
from manual import FENCE

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]
CODE = re.compile(r"``.*?``|`[^`\n]*`")


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", CODE.sub("code", prose(page)))
    return [it for it in targets if not re.match("[a-z]+:", it)]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w\- ]", "", it.lower()).replace(" ", "-") for it in headings]


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert [link for link in links(page) if not resolves(page, link)] == []


def test_the_readme_leads_to_every_page():
    pages = {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}
    assert pages - set(links(ROOT / "README.md")) == set()
