"""Settings: arguments first, then `KG_` environment variables, then `.env`."""

from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from extractors import BUNDLED_MODEL
from graph.errors import InUseError
from graph.store import CACHE_MEGABYTES, Store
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
    cache_megabytes: int = Field(CACHE_MEGABYTES, ge=128, le=1 << 20)
    query_seconds: float = Field(60, ge=0.001, le=86_400)
    query_megabytes: int = Field(2048, ge=256)

    @field_validator("neo4j_uri", "broker_url", mode="before")
    @classmethod
    def _unset(cls, value: object) -> object:
        """An empty argument overrules the environment."""
        return value or None

    @property
    def graph_file(self) -> Path:
        return self.data_dir.expanduser().absolute() / "graph.lbug"

    @property
    def queue_url(self) -> str:
        if not (self.broker_url and self.neo4j_uri):
            raise KgError("workers need both KG_BROKER_URL and KG_NEO4J_URI: they share a graph")
        return self.broker_url.get_secret_value()


def load_settings(**given: Any) -> Settings:
    if unknown := given.keys() - Settings.model_fields.keys():
        raise TypeError(f"there is no setting {min(unknown)}")
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        problems = (f"KG_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise KgError("; ".join(problems)) from error
    except UnicodeError as error:
        raise KgError(".env is not UTF-8; save it as UTF-8") from error


def open_store(settings: Settings, read_only: bool = False) -> Store:
    """An embedded store that `kg serve` holds is reached through that process."""
    if settings.neo4j_uri:
        from graph.server import Neo4jStore

        password = settings.neo4j_password.get_secret_value()
        return Neo4jStore(settings.neo4j_uri, settings.neo4j_user, password, read_only)
    from graph.embedded import EmbeddedStore

    try:
        return EmbeddedStore(settings.graph_file, read_only, settings.cache_megabytes)
    except InUseError as error:
        from kg_builder.sharing import client, holder

        file = settings.graph_file.resolve()
        if address := holder.address_of(file):
            return client.RemoteStore(file, address, read_only)
        raise InUseError(f"{holder.in_use(file)}; wait for that, or close it") from error
