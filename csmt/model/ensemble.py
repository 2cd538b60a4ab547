"""A model folder that holds several models and the combiner of their translations."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from csmt.model.description import FORMAT, MANIFEST, from_json
from csmt.storage import read_manifest, reporting_damage, write_manifest

MEMBERS, COMBINER = "members", "combiner"
ENSEMBLE = "ensemble"  # in the manifest, in place of a description


@dataclass(frozen=True)
class Ensemble:
    members: tuple[str, ...]  # their folders; the first answers alone where there can be no vote
    n_best: int  # how many of each member's translations vote


def seal(folder: Path, ensemble: Ensemble) -> None:
    write_manifest(folder / MANIFEST, {"format": FORMAT, ENSEMBLE: asdict(ensemble)})


def is_ensemble(folder: Path) -> bool:
    """Any damage is left for whoever opens the folder to report."""
    try:
        return ENSEMBLE in json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError, TypeError):
        return False


def read_ensemble(folder: Path) -> Ensemble:
    manifest = read_manifest(folder / MANIFEST, FORMAT)
    with reporting_damage(folder / MANIFEST):
        ensemble: Ensemble = from_json(Ensemble, manifest[ENSEMBLE])
        if not ensemble.members or any(f"{MEMBERS}/{m}/{MANIFEST}" not in manifest["files"] for m in ensemble.members):
            raise ValueError("it does not list its members")
    return ensemble
