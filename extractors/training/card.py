"""The card that every trained model carries."""

from extractors.folder import ModelConfig
from extractors.scoring import Score
from extractors.training.recipe import Recipe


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

{recipe.about.strip() or "The recipe states no terms; those of its data and encoder apply."}

## Scores

{scores}

## Schema

Types: {", ".join(config.schema.types)}.

Predicates: {", ".join(config.schema.predicates)}.

## Limits

It reports what a text seems to say, and is often wrong: read the evidence. It gives no medical
advice. It knows only the predicates above, and does not itself tell a denial from a statement.
"""
