"""`--preset ensemble`: a few systems that err in different ways, and their combiner."""

from collections.abc import Mapping
from typing import Any

from csmt.errors import CsmtError
from csmt.pipeline.plan import Plan
from csmt.pipeline.recipe import Recipe, flag, make_recipe
from csmt.pipeline.stages import Stage
from csmt.pipeline.systems import ensemble_model, finished_model, fit_combiner, translation, tuning_stage

N_VOTES = 5  # translations of each member; with so few members, runners-up break the ties

_SEGMENTERS = {"ar": ("fst", "morfessor"), "tr": ("analyzer", "morfessor-allomorphs")}


def member_recipes(recipe: Recipe, settings: Mapping[str, Any]) -> dict[str, Recipe]:
    """By name. The first is the standard model. The user's `settings` hold for all."""
    if taken := [name for name in ("decoder", "segmenter") if settings.get(name) is not None]:
        raise CsmtError(f"--preset ensemble chooses each member's {flag(taken[0])}; csmt experiment combines any")
    members: dict[str, dict[str, Any]] = {"standard": {}, "hiero": {"decoder": "hiero"}}
    if recipe.unit != "char":
        members |= {name: {"segmenter": name} for name in _SEGMENTERS.get(recipe.source_lang, ("morfessor",))}
    recipes = {}
    for name, own in members.items():
        try:
            recipes[name] = make_recipe(recipe.source_lang, recipe.target_lang, **{**settings, **own, "preset": None})
        except CsmtError as error:
            raise CsmtError(f"--preset ensemble has a member for which {error}") from None
    return recipes


def trained_ensemble(plans: Mapping[str, Plan], dev: Stage | None, held_out: Stage | None, sample: Stage) -> Stage:
    """Without `dev`, the members are trusted by how far they agree on `sample`."""
    tunings = [tuning_stage(plan, dev, held_out) for plan in plans.values()]
    outputs = [
        translation(f"translating with {name}", finished_model(plan, tuning, held_out), dev or sample, N_VOTES)
        for (name, plan), tuning in zip(plans.items(), tunings, strict=True)
    ]
    recipe = next(iter(plans.values())).recipe
    fitted = Stage(
        "fitting the combiner",
        fit_combiner,
        names=list(plans),
        outputs=outputs,
        dev=dev,
        settings={"lang": recipe.target_lang, "select": False, "metric": recipe.metric},
    )
    return ensemble_model(list(plans), list(map(finished_model, plans.values(), tunings)), fitted, N_VOTES)
