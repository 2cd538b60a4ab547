"""Against the output of Moses itself."""

import pytest
from moses.moses_cases import in_moses_terms, read_n_best

from csmt.decoding.translator import Translator
from csmt.moses.importing import import_moses


@pytest.mark.parametrize("name", ["ar-phrase", "fr-phrase"])
def test_same_model_as_moses(shared, tmp_path, name):
    folder = shared / "moses-reference" / name
    import_moses(folder / "moses.ini", tmp_path / "model", threads=1)
    translator = Translator(tmp_path / "model", beam=500)
    lines = (folder / "input.txt").read_text().splitlines()
    bests = {entry[0]: entry for entry in reversed(read_n_best((folder / "nbest.txt").read_text()))}
    assert len(bests) == len(lines)
    for number, found in enumerate(translator.n_best_batch(lines, 5)):
        _, words, features, score, _ = bests[number]
        assert found[0].score >= score - 1e-3
        (same,) = (translation for translation in found if translation.text == words)
        ours = in_moses_terms(translator, same)
        for feature, values in features.items():
            assert ours[feature] == pytest.approx(values, abs=1e-3), (number, feature)
