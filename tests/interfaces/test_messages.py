from pathlib import Path

import pytest

from components.common.messages import collecting_errors

FULL_DISK = Path("/dev/full")


@pytest.mark.skipif(not FULL_DISK.exists(), reason="there is no device that is always full")
def test_a_full_disk_is_a_message_and_other_faults_are_not_hidden(tmp_path):
    told = []
    with collecting_errors(told.append):
        FULL_DISK.write_bytes(b"photo")
    with pytest.raises(FileNotFoundError), collecting_errors(told.append):
        (tmp_path / "missing").read_bytes()
    (text,) = told
    assert "cannot be written to" in text and "No space left" in text
