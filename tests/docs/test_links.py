import re

import pytest

from tests.docs.manual import PAGE, PAGES, name_of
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


def test_every_page_is_at_most_two_links_from_the_readme():
    near = pages_linked_from(PAGE["README.md"])
    reached = {PAGE["README.md"], *near}.union(*map(pages_linked_from, near))
    assert not [name_of(page) for page in PAGES if page not in reached]


def test_the_readme_fits_two_screens():
    assert len(PAGE["README.md"].text.splitlines()) <= 72


def test_the_pages_that_messages_name_exist():
    sources = (path for package in PACKAGES for path in (PROJECT / package).rglob("*.py"))
    named = {name for path in sources for name in re.findall(r"docs/(\S+\.md)", path.read_text())}
    assert named
    assert named <= PAGE.keys()
