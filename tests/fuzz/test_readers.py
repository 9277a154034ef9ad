"""Keeps the fuzzer's samples and readers working, with no need for atheris."""

import pytest

from fuzz.readers import SAMPLES, readers


@pytest.mark.parametrize("name", SAMPLES)
def test_the_fuzzer_starts_from_input_that_is_read(name, tmp_path):
    read = readers(tmp_path / "input")[name]
    for sample in SAMPLES[name]:
        read(sample.encode())
