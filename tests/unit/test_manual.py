"""Every relative link in the manual leads to a file, and to a heading of it if it names one."""

import re

from tools.programs import ROOT

PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("roles/*/README.md")]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_resolve():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    ]
    assert links
    assert [f"{page.relative_to(ROOT)}: {link}" for page, link in links if not resolves(page, link)] == []
