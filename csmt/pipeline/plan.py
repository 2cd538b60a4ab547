"""The graph of stages that a recipe calls for."""

import math
from dataclasses import replace
from pathlib import Path

from csmt.lm.kenlm_binary import is_kenlm_binary
from csmt.model import model as layout
from csmt.model.description import CHART_DECODERS, Description, LanguageModel
from csmt.morphology.registry import keeps_words_whole
from csmt.pipeline import aligning, corpora, estimating, forced, grammar, segmenting, significance, transliteration
from csmt.pipeline.assembling import assemble
from csmt.pipeline.recipe import Recipe
from csmt.pipeline.stages import Stage
from csmt.tables.building import TableRecipe
from csmt.tables.rule_occurrences import Limits

# Moses scores a copied word's reordering as 0, which makes moving it free.
_COPY_REORDERING = tuple(round(math.log(share), 3) for share in (0.7, 0.1, 0.2) * 2)


def part(stage: Stage, name: str) -> Stage:
    return Stage("", aligning.part, whole=stage, name=name)


class Plan:
    """`texts` holds `source`, `target` and `monolingual`. `links` is a file of the user's own word links."""

    def __init__(self, recipe: Recipe, texts: Stage, has_monolingual: bool, links: Path | None = None) -> None:
        self.recipe, self._texts, self._has_monolingual = recipe, texts, has_monolingual
        settings = recipe.text_settings()
        self.tokens = Stage(
            "tokenising", corpora.tokenize, texts=texts, settings=settings, max_length=recipe.max_length, links=links
        )
        self.words, self.target = part(self.tokens, "source"), part(self.tokens, "target")
        if not keeps_words_whole(name := recipe.target_segmenter):
            self.target = Stage(
                "splitting the target",
                segmenting.segment_target,
                tokens=self.tokens,
                name=name,
                language=recipe.target_lang,
            )
        self.segmented = {name: self._segment(name) for name in recipe.segmenters if not keeps_words_whole(name)}
        self.sources = [self.segmented.get(name, self.words) for name in recipe.segmenters]
        self.links = [part(self.tokens, "links")] if links else list(map(self._align, self.sources))

    def held_out(self) -> Stage:
        return Stage("", corpora.hold_out, texts=self._texts, tokens=self.tokens)

    def model(self, held_out: Stage | None = None) -> Stage:
        """An untuned model, of all the pairs or of those not held out."""
        recipe = self.recipe
        table = self.rule_table(held_out) if recipe.decoder in CHART_DECODERS else self._table(held_out)
        parts = {f"{layout.SEGMENTERS}/{name}": part(stage, "segmenter") for name, stage in self.segmented.items()}
        if not keeps_words_whole(recipe.target_segmenter):
            parts[layout.TARGET_SEGMENTER] = part(self.target, "segmenter")
        if recipe.approximations:
            parts[layout.APPROXIMATION] = Stage(
                "",
                estimating.approximator,
                table=table,
                language=recipe.source_lang,
                analyzer=self.segmented.get("analyzer"),
            )
        if recipe.casing == "recase":
            parts[layout.RECASER] = Stage("training the recaser", estimating.recaser, tokens=self.tokens)
        if recipe.romanize:
            parts[layout.TRANSLITERATOR] = Stage(
                "learning to spell names",
                transliteration.transliterator,
                source=self.sources[-1],
                links=self.links[-1],
                target=self.target,
                held_out=held_out,
            )
        language_models = self._language_models(table, held_out)
        parts |= {f"{layout.LANGUAGE_MODELS}/{lm.name}": stage for lm, stage in language_models.items()}
        return Stage(
            "",
            assemble,
            description=self._description(tuple(language_models)),
            tokens=self.tokens,
            target_words=self._given_language_model() if recipe.lm and not held_out else self.target,
            table=table,
            places=list(parts),
            parts=list(parts.values()),
        )

    def _segment(self, name: str) -> Stage:
        recipe = self.recipe
        return Stage(
            f"splitting words ({name})",
            segmenting.segment_source,
            tokens=self.tokens,
            name=name,
            settings=recipe.text_settings(),
            treebank=recipe.treebank,
            more_text=recipe.segmenter_text,
            policy=recipe.policy if name == "analyzer" else None,
        )

    def _align(self, source: Stage) -> Stage:
        if source is self.words and self.segmented:
            segments = next(iter(self.segmented.values()))
            return Stage("", aligning.project, links=self._align(segments), segments=segments, words=source)
        symmetrization = self.recipe.symmetrization
        return Stage("aligning words", aligning.align, source=source, target=self.target, symmetrization=symmetrization)

    def _table(self, held_out: Stage | None) -> Stage:
        recipe = self.recipe
        corpus = {"sources": self.sources, "links": self.links, "target": self.target, "held_out": held_out}
        table = TableRecipe(recipe.table_features, recipe.max_phrase_length, recipe.reordering, recipe.augment)
        heuristic = Stage(
            "building the phrase table",
            estimating.phrase_table,
            **corpus,
            recipe=forced.with_counts(table) if recipe.decoder == "forced" else table,
            bilingual_order=recipe.bilingual_order,
        )
        given = {**corpus, "table": heuristic, "recipe": table}
        if recipe.decoder == "forced":
            forcing = forced.Forcing(recipe.derivations, recipe.interpolation)
            return Stage("forcing alignments", forced.forced_table, **given, forcing=forcing)
        if recipe.significance_pruning:
            return Stage("pruning the phrase table", significance.significant_table, **given)
        return heuristic

    def rule_table(self, held_out: Stage | None) -> Stage:
        recipe, nodes = self.recipe, None
        if recipe.decoder == "syntax":
            nodes = Stage(
                "parsing the target" if recipe.parser else "reading the trees",
                grammar.tree_nodes,
                texts=self._texts,
                tokens=self.tokens,
                target=self.target,
                language=recipe.target_lang,
                trees=recipe.target_trees,
                parser=recipe.parser,
            )
        return Stage(
            "building the rule table",
            grammar.rule_table,
            nodes=nodes,
            source=self.sources[0],
            links=self.links[0],
            target=self.target,
            held_out=held_out,
            features=recipe.table_features,
            limits=Limits(recipe.max_phrase_length, recipe.min_gap, recipe.loose_rules, recipe.augment),
            n_clusters=recipe.labels if recipe.decoder == "poms" else 0,
        )

    def _given_language_model(self) -> Stage:
        return Stage(
            "reading the language model", estimating.given_language_model, path=self.recipe.lm, target=self.target
        )

    def _language_models(self, table: Stage, held_out: Stage | None) -> dict[LanguageModel, Stage]:
        recipe = self.recipe

        def estimated(label: str, order: int, with_monolingual: bool, classes: Stage | None = None) -> Stage:
            return Stage(
                f"estimating the {label}",
                estimating.language_model,
                source=self.words,
                target=self.target,
                held_out=held_out,
                order=order,
                with_monolingual=with_monolingual,
                classes=classes,
            )

        if recipe.lm and not held_out:  # the user's model may know the held-out pairs, so tuning uses a stand-in
            kind = "kenlm" if is_kenlm_binary(recipe.lm) else "words"
            models = {LanguageModel("lm", kind): part(self._given_language_model(), "lm")}
        else:
            models = {LanguageModel("lm"): estimated("language model", recipe.lm_order, False)}
        if self._has_monolingual:  # a model of its own, so that tuning can weigh text from another domain
            models[LanguageModel("monolingual_lm")] = estimated("monolingual model", recipe.lm_order, True)
        if recipe.classes:
            classes = Stage("clustering words", estimating.word_classes, target=self.target, n_classes=recipe.classes)
            models[LanguageModel("class_lm", "classes")] = estimated("class model", recipe.class_order, True, classes)
        if recipe.bilingual_order:
            models[LanguageModel("bilingual_lm", "bilingual")] = part(table, "bilingual")
        return models

    def _description(self, language_models: tuple[LanguageModel, ...]) -> Description:
        recipe = self.recipe
        text = replace(
            recipe.text_settings(),
            segmenters=recipe.segmenters,
            target_segmenter=recipe.target_segmenter,
            approximations=recipe.approximations,
            romanize=recipe.romanize,
        )
        description = Description(
            {},
            recipe.table_features,
            language_models,
            "phrase" if recipe.decoder == "forced" else recipe.decoder,  # only its training differs
            text=text,
            max_span=recipe.max_span,
            reordering=recipe.reordering,
            distortion_limit=recipe.distortion_limit,
            beam=recipe.beam,
        )
        return description if recipe.preset == "moses" else replace(description, unknown_reordering=_COPY_REORDERING)
