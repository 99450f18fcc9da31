from ipaddress import ip_network

import pytest

from models.base.errors import SetupError
from models.base.settings import load_settings


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "hunter2"),
        ("DATABASE_URL", "mysql://name:hunter2@localhost/feeds"),
        ("DATABASE_URL", "postgres://name:hunter2@localhost:port/feeds"),
        ("DATABASE_URL", "sqlite://"),
        ("DATABASE_URL", "sqlite:///:memory:"),
        ("PORT", "eighty"),
        ("PORT", "65536"),
        ("WEB_CONCURRENCY", "two"),
        ("WEB_CONCURRENCY", "0"),
        ("FEEDLOOM_THREADS", "0"),
        ("FEEDLOOM_FETCH_TIMEOUT_SECONDS", "0"),
        ("FEEDLOOM_FETCH_TIMEOUT_SECONDS", "nan"),
        ("FEEDLOOM_HOST_SPACING_SECONDS", "-1"),
        ("FEEDLOOM_LEASE_SECONDS", "inf"),
        ("FEEDLOOM_MAX_FEED_BYTES", "25 MB"),
        ("FEEDLOOM_ALLOWED_NETWORKS", "127.0.0.0/8, intranet"),
        ("FEEDLOOM_PROXY_URL", "socks5://name:hunter2@localhost"),
        ("FEEDLOOM_BROKER_URL", "amqp://name:hunter2@localhost"),
        ("FEEDLOOM_CORS_ORIGINS", "app.example.com"),
        ("FEEDLOOM_CORS_ORIGINS", "https://example.com/app"),
        ("FEEDLOOM_TRUSTED_PROXIES", "yes"),
        ("FEEDLOOM_RATE_LIMITS", "maybe"),
        ("FEEDLOOM_ADMIN_PASSWORD", "hunter2"),
    ],
)
def test_bad_value_names_its_variable_and_no_secret(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(SetupError, match=f"^{name}") as caught:
        load_settings()
    assert "hunter2" not in str(caught.value)


def test_all_bad_values_are_named_at_once(monkeypatch):
    monkeypatch.setenv("PORT", "0")
    monkeypatch.setenv("FEEDLOOM_MAX_FEEDS", "0")
    with pytest.raises(SetupError, match=r"PORT.*FEEDLOOM_MAX_FEEDS"):
        load_settings()


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("DATABASE_URL", "", "sqlite:///feedloom.db"),
        ("DATABASE_URL", "postgres://a:p%40@db/f", "postgresql+psycopg://a:p%40@db/f"),
        (
            "DATABASE_URL",
            "postgresql://db/f?sslmode=require",
            "postgresql+psycopg://db/f?sslmode=require",
        ),
        ("PORT", "", 8000),
        ("FEEDLOOM_REFRESH_GAP_SECONDS", "0.25", 0.25),
        ("FEEDLOOM_OG_IMAGES", "0", False),
        (
            "FEEDLOOM_ALLOWED_NETWORKS",
            "127.0.0.9/8, ::1,",
            (ip_network("127.0.0.0/8"), ip_network("::1")),
        ),
    ],
)
def test_value_is_read(monkeypatch, name, value, read):
    monkeypatch.setenv(name, value)
    assert getattr(load_settings(), name.removeprefix("FEEDLOOM_").lower()) == read


def test_printed_settings_hold_no_secret(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://name:hunter2@localhost/feeds")
    monkeypatch.setenv("FEEDLOOM_PROXY_URL", "http://name:hunter2@localhost")
    monkeypatch.setenv("FEEDLOOM_ADMIN_EMAIL", "admin@example.com")
    monkeypatch.setenv("FEEDLOOM_ADMIN_PASSWORD", "hunter2")
    assert "hunter2" not in repr(load_settings())
