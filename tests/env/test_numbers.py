import pytest

from bigtwo_env import BigTwoError
from bigtwo_train import Config


@pytest.mark.parametrize(
    "typed",
    [
        *("1e6", "1E+06", "10e5", "1.0e6", "1,000,000", "1_000_000", "1 000 000", "1.000.000", "1'000'000"),
        *(" 1000000 ", "1000000.0", "１，０００，０００", "1M", "1000k", 1e6),
    ],
    ids=ascii,
)
def test_a_whole_number_is_read_as_people_write_it(typed):
    assert repr(Config(steps=typed).steps) == "1000000"


def test_a_long_number_keeps_every_digit():
    assert Config(seed="9.007199254740993e15").seed == 2**53 + 1


@pytest.mark.parametrize(
    "typed",
    ["1,5", "1.5", "1,00", "0,100", "1,000.000", "1,000,00", "1e-1", "1e999999999", "10²", "1m", "", "nan", 1.5, 1e30],
    ids=ascii,
)
def test_anything_else_is_refused(typed):
    with pytest.raises(BigTwoError, match=r"steps cannot be .*whole number"):
        Config(steps=typed)


def test_a_dot_before_three_digits_has_two_readings():
    with pytest.raises(BigTwoError, match="may mean 10 or 10000"):
        Config(steps="10.000")
