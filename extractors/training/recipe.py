"""A recipe: the TOML file that says what to train, on what, and for how long."""

import tomllib
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from extractors.errors import ExtractorError
from extractors.published.architectures import ARCHITECTURES


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Source(_Table):
    path: Path
    repeat: PositiveInt = 1  # times in each epoch
    labels: Path | None = None  # stand-off labels that complete the file's own

    @field_validator("labels")
    @classmethod
    def _beside_the_recipe(cls, path: Path | None, info: ValidationInfo) -> Path | None:
        return info.context / path if path and info.context else path


class Schedule(_Table):
    epochs: PositiveFloat = 5
    learning_rate: PositiveFloat = 7e-5
    head_learning_rate: PositiveFloat = 6e-4
    batch_tokens: PositiveInt = 1024
    dropout: float = Field(default=0.1, ge=0, lt=1)
    token_dropout: float = Field(default=0.0, ge=0, lt=1)  # the share of tokens read as blanks
    frozen_layers: int = Field(default=0, ge=0)


class Documents(Source):
    """Of the passages that an ingest would cut: those that `labels` lists, and some at random."""

    passages: int = Field(default=0, ge=0)
    exclude: list[str] = []  # file names without their endings


class Student(Schedule):
    """A smaller model cut from the trained one, then trained further."""

    layers: list[int] = Field(min_length=1)
    heads: PositiveInt
    feed_forward: PositiveInt
    distil: bool = True  # false: learn from the labels alone, which suits a briefly trained teacher
    data: list[Source] = []  # in place of the recipe's; a file may be unlabelled
    documents: list[Documents] = []

    @model_validator(mode="after")
    def _has_a_teacher_for_unlabelled_text(self) -> Self:
        if not self.distil and any(documents.passages for documents in self.documents):
            raise ValueError("unlabelled text is of no use with distil = false")
        return self


class Basis(_Table):
    """What the recipes of all architectures have."""

    encoder: str  # a Hugging Face name or folder, a model folder, or "bundled"
    depth: PositiveInt | None = None  # keep only the first layers of the encoder
    lowercase: bool = False
    about: str = ""  # for the model's card: the data, its makers and its terms
    seed: int = 0
    held_out: int = Field(default=0, ge=0)  # fully labelled sentences that calibrate confidence
    data: list[Source] = Field(min_length=1)
    training: Schedule = Schedule()


class Recipe(Basis):
    """For the joint model."""

    students: list[Student] = Field(default=[], alias="student")  # each cut from the one before
    average: PositiveInt = 1  # the model is the mean of so many of the last students
    threshold: float | None = Field(default=None, gt=0, lt=1)  # None: from the held-out score

    @model_validator(mode="after")
    def _averages_one_shape(self) -> Self:
        last = self.students[-self.average :]
        alike = all(
            (after.layers, after.heads, after.feed_forward)
            == (list(range(len(before.layers))), before.heads, before.feed_forward)
            for before, after in pairwise(last)
        )
        if self.average > 1 and not (len(last) == self.average and alike):
            raise ValueError(f"average needs the last {self.average} students to have one shape")
        return self


class PublishedRecipe(Basis):
    encoder: str = "bundled"
    architecture: str
    options: dict[str, Any] = Field(default={}, validate_default=True)
    partner: "PublishedRecipe | None" = None  # None: the usual one
    alone: bool = False  # with no partner

    @model_validator(mode="before")
    @classmethod
    def _partner_inherits(cls, tables: Any) -> Any:
        if not (isinstance(tables, dict) and isinstance(tables.get("partner"), dict)):
            return tables
        shared = {key: value for key, value in tables.items() if key in Basis.model_fields}
        return tables | {"partner": _merged(shared, tables["partner"])}

    @field_validator("architecture")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in ARCHITECTURES:
            raise ValueError(f"{name} is none of {', '.join(ARCHITECTURES)}")
        return name

    @field_validator("options")
    @classmethod
    def _are_its_own(cls, options: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        known = ARCHITECTURES.get(info.data.get("architecture", ""))
        return known.Options(**options).model_dump() if known else options


class Composition(_Table):
    """Joins two trained models, whose folders are given from the recipe."""

    tagger: Path
    classifier: Path
    types: dict[str, str] = {}  # what the classifier calls each of the tagger's types


def read_recipe(path: Path, encoder: str | None = None) -> Recipe | PublishedRecipe | Composition:
    tables = _tables(path, ()) | ({"encoder": encoder} if encoder else {})
    kind: type[Recipe | PublishedRecipe | Composition] = Recipe
    if "architecture" in tables:
        kind = PublishedRecipe
    elif "tagger" in tables or "classifier" in tables:
        kind = Composition
    try:
        return kind.model_validate(tables, context=path.absolute().parent)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise ExtractorError(f"{path}: {'; '.join(problems)}") from error


def _tables(path: Path, derived: tuple[Path, ...]) -> dict[str, Any]:
    """Over those of its `base`, another recipe."""
    if path.resolve() in derived:
        raise ExtractorError(f"{path}: it is its own base")
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ExtractorError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise ExtractorError(f"{path}: not TOML in UTF-8 ({error})") from error
    if "base" not in tables:
        return tables
    base = _tables(path.parent / str(tables.pop("base")), (*derived, path.resolve()))
    return _merged(base, tables)


def _merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    tables = [k for k in own if isinstance(own[k], dict) and isinstance(base.get(k), dict)]
    return base | own | {key: _merged(base[key], own[key]) for key in tables}
