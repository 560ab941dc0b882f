import re

import pytest

from tests.docs.manual import PAGE, PAGES, name_of, table_rows
from tests.package.project import PACKAGES, PROJECT

BY_PATH = {page.path: page for page in PAGES}


def local_links(page):
    return [link for link in page.links if not link.startswith("https://")]


def pages_linked_from(page):
    return {BY_PATH.get(page.target_of(link)) for link in local_links(page)} - {None}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_link_anchor_or_path_is_dead(page):
    for link in local_links(page):
        assert page.target_of(link).exists(), link
        if anchor := link.partition("#")[2]:
            assert anchor in BY_PATH[page.target_of(link)].anchors, link
    in_the_source = re.compile(rf"({'|'.join([*PACKAGES, 'tests'])})/[a-z0-9_./-]+")
    for path in filter(in_the_source.fullmatch, page.spans):
        assert (PROJECT / path).exists(), path


def test_no_two_pages_have_the_same_file_name():
    assert len(PAGE) == len(PAGES)


def test_the_readme_links_to_every_page():
    reached = {PAGE["README.md"], *pages_linked_from(PAGE["README.md"])}
    assert not [name_of(page) for page in PAGES if page not in reached]


def test_the_readme_has_the_speed_figures_of_the_benchmarks_page():
    header, *rows = table_rows(PAGE["README.md"].section("Speed"))
    measured = table_rows(PAGE["benchmarks.md"].section("Syncing (`sync`)"))
    assert rows
    assert header[1:] == measured[0][1:3]
    assert not [row for row in rows if row not in [each[:3] for each in measured]]


def test_the_readme_fits_two_screens():
    assert len(PAGE["README.md"].text.splitlines()) <= 72


def test_the_pages_that_messages_name_exist():
    sources = (path for package in PACKAGES for path in (PROJECT / package).rglob("*.py"))
    named = {name for path in sources for name in re.findall(r"docs/(\S+\.md)", path.read_text())}
    assert named
    assert not [name for name in named if PROJECT / "docs" / name not in BY_PATH]
