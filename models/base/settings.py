"""What the environment configures. docs/configuration.md describes each variable."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FilePath,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from models.base import mail, processors, urls
from models.base.errors import SetupError

DAY = 86_400
DEFAULT_DATABASE = "sqlite:///feedloom.db"
OPENROUTER = "https://openrouter.ai/api/v1"
BASE_URL = re.compile(r"https?://[\w.:\[\]-]+(/[\w~-][\w.~-]*)*/?", re.ASCII | re.IGNORECASE)
Seconds = Annotated[float, Field(gt=0, le=DAY)]
SecondsOrZero = Annotated[float, Field(ge=0, le=DAY)]
ModelUrl = Annotated[str, AfterValidator(str.strip), AfterValidator(urls.canonical)]


def _listed(value: Any) -> list[str]:
    parts = value.split(",") if isinstance(value, str) else value
    return [text for part in parts if (text := str(part).strip())]


def _networks(value: Any) -> list[IPv4Network | IPv6Network]:
    return [ip_network(part, strict=False) for part in _listed(value)]


def _origins(value: Any) -> list[str]:
    origins = [part.rstrip("/").lower() for part in _listed(value)]
    for origin in origins:
        parts = urlsplit(origin)
        if origin != "*" and (not parts.scheme or not parts.netloc or parts.path):
            raise ValueError(f"{origin!r} is not an origin such as https://app.example.com")
    return origins


def _base_url(value: str) -> str:
    if not BASE_URL.fullmatch(value := value.strip()):
        raise ValueError("must look like https://example.com/feeds/")
    return value.rstrip("/") + "/"


def _model_key(value: SecretStr) -> SecretStr | None:
    key = value.get_secret_value().strip()
    if not (key.isascii() and key.isprintable()):
        raise ValueError("holds a character that no key has")
    return SecretStr(key) if key else None


def _mail_url(value: SecretStr) -> SecretStr:
    mail.login_in(value.get_secret_value())
    return value


def _with_driver(value: str) -> str:
    try:
        url = make_url(value.strip())
    except (ArgumentError, ValueError):
        raise ValueError("is not a database URL") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    elif url.get_backend_name() != "sqlite":
        raise ValueError("must start with sqlite:/// or postgresql://")
    elif url.database in (None, "", ":memory:"):
        raise ValueError("must name a file, which web and worker share")
    return url.render_as_string(hide_password=False)


def _proxy(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("must look like http://proxy.example.com:3128")
    return value


def _issuer(value: str) -> str:
    issuer = value.strip().removesuffix("/.well-known/openid-configuration").rstrip("/")
    parts = urlsplit(issuer)
    is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    if not (is_local or (parts.scheme == "https" and parts.hostname)) or parts.query:
        raise ValueError("must look like https://auth.example.com; only localhost may have http")
    return issuer


def _broker(value: str) -> str:
    if not value.startswith(("redis://", "rediss://", "sqs://")):
        raise ValueError("must start with redis://, rediss:// or sqs://")
    return value


Networks = Annotated[tuple[IPv4Network | IPv6Network, ...], NoDecode, BeforeValidator(_networks)]
DatabaseUrl = Annotated[str, AfterValidator(_with_driver)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FEEDLOOM_", env_ignore_empty=True, frozen=True)

    database_url: DatabaseUrl = Field(DEFAULT_DATABASE, validation_alias="DATABASE_URL", repr=False)
    port: int = Field(8000, ge=1, le=65_535, validation_alias="PORT")
    web_concurrency: int = Field(1, ge=1, validation_alias="WEB_CONCURRENCY")
    sentry_dsn: str | None = Field(None, validation_alias="SENTRY_DSN", repr=False)
    dyno: str | None = Field(None, validation_alias="DYNO")  # set by Heroku-style hosts

    database_connections: int = Field(6, ge=2, le=1000)
    base_url: Annotated[str, AfterValidator(_base_url)] | None = None

    admin_email: str | None = None
    admin_password: SecretStr | None = None

    threads: int = Field(32, ge=1, le=1024)
    parsers: int = Field(default_factory=lambda: min(processors.available(), 4), ge=0, le=64)
    fetch_timeout_seconds: Seconds = 30
    host_spacing_seconds: SecondsOrZero = 3
    retry_base_seconds: Seconds = 300
    refresh_gap_seconds: SecondsOrZero = 30
    lease_seconds: Seconds = 600
    max_feed_bytes: int = Field(25 * 2**20, ge=1)
    allowed_networks: Networks = ()
    proxy_url: Annotated[str, AfterValidator(_proxy)] | None = Field(None, repr=False)
    og_images: bool = True
    kept_bytes_per_article: int = Field(20 * 2**20, ge=0)
    kept_bytes_per_user: int = Field(2**30, ge=0)
    picture_cache_bytes: int = Field(100 * 2**20, ge=0)
    broker_url: Annotated[str, AfterValidator(_broker)] | None = Field(None, repr=False)

    max_feeds: int = Field(10_000, ge=1)
    max_streams: int = Field(500, ge=0, le=10_000)
    max_streams_per_user: int = Field(100, ge=1)
    max_reply_bytes: int = Field(32 * 2**20, ge=1)
    rate_limits: bool = True
    free_rate: int = Field(60, ge=1)
    pro_rate: int = Field(300, ge=1)
    dashboard_rate: int = Field(300, ge=1)
    free_public_rate: int = Field(17, ge=1)
    pro_public_rate: int = Field(167, ge=1)
    cors_origins: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_origins)] = ()
    trusted_proxies: int = Field(0, ge=0, le=10)
    auth_header: str | None = Field(None, pattern=r"^[A-Za-z0-9-]+$")
    auth_proxies: Networks = ()
    sso_creates_accounts: bool = False

    oidc_issuer: Annotated[str, AfterValidator(_issuer)] | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_name: str = "Single sign-on"
    oidc_ca_file: FilePath | None = None

    mail_url: Annotated[SecretStr, AfterValidator(_mail_url)] | None = None
    mail_address: Annotated[str, AfterValidator(mail.checked_address)] | None = None
    mail_ca_file: FilePath | None = None
    mail_interval_seconds: Seconds = 60

    llm_url: ModelUrl = Field(OPENROUTER, repr=False)
    llm_key: Annotated[SecretStr, AfterValidator(_model_key)] | None = None
    llm_model: str = "openai/gpt-4o-mini"
    llm_prompt_chars: int = Field(60_000, ge=1000)
    llm_timeout_seconds: Seconds = 60
    summaries_per_day: int = Field(10, ge=1)

    @property
    def has_model(self) -> bool:
        """OpenRouter needs a key; the operator's own endpoint may not."""
        return self.llm_key is not None or self.llm_url.rstrip("/") != OPENROUTER

    @property
    def base_path(self) -> str:
        """What this server's own paths start with: empty, or such as `/feeds`."""
        return urlsplit(self.base_url or "").path.rstrip("/")

    @model_validator(mode="after")
    def _check_pairs(self) -> "Settings":
        if self.admin_password and not self.admin_email:
            raise ValueError("FEEDLOOM_ADMIN_PASSWORD is set, so FEEDLOOM_ADMIN_EMAIL must be too")
        if self.auth_header and not self.auth_proxies:
            raise ValueError("FEEDLOOM_AUTH_HEADER is set, so FEEDLOOM_AUTH_PROXIES must be too")
        if bool(self.oidc_issuer) != bool(self.oidc_client_id):
            raise ValueError(
                "FEEDLOOM_OIDC_ISSUER and FEEDLOOM_OIDC_CLIENT_ID must be set together"
            )
        if bool(self.mail_url) != bool(self.mail_address):
            raise ValueError("FEEDLOOM_MAIL_URL and FEEDLOOM_MAIL_ADDRESS must be set together")
        return self


def load_settings() -> Settings:
    """Read the environment. The error names each bad variable but not its value, a secret maybe."""
    try:
        return Settings()
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            reason = fault["msg"].removeprefix("Value error, ")
            if fault["loc"]:
                name = str(fault["loc"][0])
                reason = f"{name if name.isupper() else 'FEEDLOOM_' + name.upper()}: {reason}"
            faults.append(reason)
        raise SetupError("; ".join(faults)) from None
