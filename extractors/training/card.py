"""The card that every trained model carries."""

import re
from collections.abc import Sequence

from extractors.folder import ModelConfig
from extractors.scoring import Score
from extractors.training.recipe import PublishedRecipe, Recipe

_NO_TERMS = "The recipe states no terms; those of its data and encoder apply."


def card(recipe: Recipe, config: ModelConfig, held_out: Score | None) -> str:
    read = [*recipe.data, *(s for own in recipe.students for s in (*own.data, *own.documents))]
    sources = ", ".join(dict.fromkeys(f"`{source.path.name}`" for source in read))
    shape = f"{config.encoder.get('num_hidden_layers')} layers"
    if recipe.students:
        student = recipe.students[-1]
        shape += f" pruned to {student.heads} heads and {student.feed_forward} feed-forward units"
        shape += ", distilled" if any(s.distil for s in recipe.students) else ""
    scores = (
        "No sentences were held out, so there is no score, and confidence is not calibrated."
        if held_out is None
        else f"On {recipe.held_out} sentences held out of training, which also calibrated its "
        f"confidence, at its threshold of {config.threshold}: precision {held_out.precision:.1%}, "
        f"recall {held_out.recall:.1%}, triple F1 {held_out.f1:.1%}."
    )
    return f"""# Joint entity and relation extractor {config.id}

From `{recipe.encoder}`: {shape}, int8.

## Data and terms

Trained on {sources}.

{recipe.about.strip() or _NO_TERMS}

## Scores

{scores}

{_schema_and_limits(config)}"""


def published_card(
    recipes: Sequence[PublishedRecipe], config: ModelConfig, held_out: tuple[str, Score] | None
) -> str:
    networks = "\n".join(
        f"- `{recipe.architecture}`"
        + ("" if "skip_gram_epochs" in recipe.options else f" from `{recipe.encoder}`")
        + f", trained on {', '.join(f'`{source.path.name}`' for source in recipe.data)}."
        for recipe in recipes
    )
    scores = "No sentences were held out, so there is no score."
    if held_out:
        task, own = held_out
        scores = (
            f"On the {task} of {recipes[0].held_out} sentences held out of training, which also "
            f"chose its threshold of {config.threshold}: precision {own.precision:.1%}, recall "
            f"{own.recall:.1%}, F1 {own.f1:.1%}."
        )
    terms = dict.fromkeys(recipe.about.strip() or _NO_TERMS for recipe in recipes)
    return f"""# Extractor {config.id}

{networks}

## Terms

{" ".join(terms)}

## Scores

{scores} Its confidence is not calibrated.

{_schema_and_limits(config)}"""


def composed_card(config: ModelConfig, cards: Sequence[str]) -> str:
    opening = (
        f"# Extractor {config.id}\n\nThe tagger of the first model below, and the pair classifier "
        "of the second. The terms of both apply. The two were not scored together.\n"
    )
    return "\n".join([opening, *(re.sub("(?m)^#", "##", card) for card in cards)])


def _schema_and_limits(config: ModelConfig) -> str:
    return f"""## Schema

Types: {", ".join(config.schema.types) or "those of its data"}.

Predicates: {", ".join(config.schema.predicates) or "none"}.

## Limits

It reports what a text seems to say, and is often wrong: read the evidence. It gives no medical
advice. It knows only the predicates above, and does not itself tell a denial from a statement.
"""
