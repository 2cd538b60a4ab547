import pytest
from pipeline.corpus import train


@pytest.fixture(scope="session")
def translators(tmp_path_factory):
    folder = tmp_path_factory.mktemp("product")
    return {
        "tr": train(folder / "tr-en", rounds=0),
        "ar": train(folder / "ar-en", "ar", rounds=0, classes=0),
        "tree": train(folder / "tree", decoder="hiero", rounds=0, classes=0),
    }
