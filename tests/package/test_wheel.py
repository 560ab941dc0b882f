"""What the wheel holds."""

from zipfile import ZipFile

import pytest

from tests.package.project import PACKAGES, SETTINGS

pytestmark = pytest.mark.package

METADATA = f"beacon_endpoint-{SETTINGS['project']['version']}.dist-info"


@pytest.fixture
def names(built):
    with ZipFile(built.wheel) as wheel:
        return set(wheel.namelist())


def test_it_holds_every_file_of_the_packages_and_nothing_outside_the_namespace(built, names):
    installed = {name for name in names if not name.startswith(f"{METADATA}/")}
    sources = [name for name in built.files if name.partition("/")[0] in PACKAGES]
    assert installed == {f"beacon/{name}" for name in sources}


def test_it_carries_its_licence_and_says_that_each_package_is_typed(names):
    assert f"{METADATA}/licenses/LICENSE" in names
    assert {f"beacon/{package}/py.typed" for package in PACKAGES} <= names
