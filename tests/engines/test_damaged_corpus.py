import pytest

from sigterms.engines.embedded import EmbeddedEngine
from sigterms.errors import SigtermsError
from sigterms.workdir import Workdir


def test_damaged_synthetic_notes_can_be_indexed_again_as_the_message_says(cli):
    cli("index")
    path = cli.workdir / "corpus.bin"
    path.write_bytes(path.read_bytes()[:-100])
    assert "Run sigterms index again" in cli.refusal("extract")
    cli("index")
    assert cli.json("extract")["synthetic"]


@pytest.mark.parametrize(("recorded", "message"), [(True, "your own notes"), (False, "damaged")])
def test_synthetic_notes_do_not_replace_a_damaged_file_of_other_notes(tmp_path, recorded, message):
    folder = Workdir(tmp_path)
    (tmp_path / "corpus.bin").write_bytes(b"cut short")
    if recorded:
        folder.record_corpus("abc", synthetic=False)
    with pytest.raises(SigtermsError, match=message):
        EmbeddedEngine(folder).check_writable(has_patients=False, synthetic=True)
