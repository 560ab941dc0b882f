"""The last input that is taken and the first that is not, where that is cheap to find."""

import pytest
import zstandard

from beacon.core.config.settings import load_config
from beacon.core.config.toml import parse_toml
from beacon.core.errors import BeaconError
from beacon.runtimes.base.lines import open_lines
from tests.limits.oversized import MIB


def test_a_config_may_have_one_mebibyte(home):
    home.configure("[handoff]\ntail_steps = 3\n".ljust(MIB, "#"))
    assert load_config().handoff.tail_steps == 3
    home.configure("#" * (MIB + 1))
    with pytest.raises(BeaconError, match="limit of 1 MiB"):
        load_config()


@pytest.mark.parametrize("form", ["{} = 1", "[[{}]]", "t = {{ u = 1, {} = 1 }}"])
@pytest.mark.parametrize("part", ["a", ' "a.b" '])
def test_a_toml_key_may_have_32_parts(form, part):
    assert parse_toml(form.format(".".join([part] * 32)))
    with pytest.raises(ValueError, match="32 dotted parts"):
        parse_toml(form.format(".".join([part] * 33)))


def test_a_small_rollout_may_unpack_to_one_mebibyte_however_well_it_packs(home):
    with open_lines(str(home.write("a.zst", zstandard.compress(b"\n" * MIB)))) as file:
        assert len(file.read()) == MIB
    with pytest.raises(OSError, match="1,000 times its size"):
        open_lines(str(home.write("a.zst", zstandard.compress(b"\n" * (MIB + 1)))))
