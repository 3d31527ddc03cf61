"""Settings: arguments first, then `KG_` environment variables, then `.env`."""

from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from extractors import BUNDLED_MODEL
from graph.store import Store
from kg_builder.errors import KgError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="KG_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
    )

    data_dir: Path = Path("kg-data")
    model: Path = BUNDLED_MODEL
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    min_confidence: float | None = Field(None, ge=0, le=1)
    neo4j_uri: str | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr = SecretStr("")
    broker_url: SecretStr | None = None
    token: SecretStr | None = None
    query_seconds: float = Field(60, ge=0.001, le=86_400)
    query_megabytes: int = Field(2048, ge=256)

    @property
    def graph_file(self) -> Path:
        return self.data_dir.expanduser().absolute() / "graph.lbug"


def load_settings(**given: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        problems = (f"KG_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise KgError("; ".join(problems)) from error
    except UnicodeError as error:
        raise KgError(".env is not UTF-8; save it as UTF-8") from error


def open_store(settings: Settings, read_only: bool = False) -> Store:
    if settings.neo4j_uri:
        from graph.server import Neo4jStore

        password = settings.neo4j_password.get_secret_value()
        return Neo4jStore(settings.neo4j_uri, settings.neo4j_user, password, read_only)
    from graph.embedded import EmbeddedStore

    return EmbeddedStore(settings.graph_file, read_only)
