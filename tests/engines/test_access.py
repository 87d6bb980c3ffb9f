"""Addresses and credentials."""

from base64 import b64encode

import pytest

from sigterms.engines.server.access import access_to, trusted_authorities
from sigterms.errors import SigtermsError

CLOUD_ID = "notes:" + b64encode(b"eu.example:9243$abc$kibana").decode()


@pytest.mark.parametrize(
    ("given", "tidied"),
    [
        ("localhost:9200", "http://localhost:9200"),
        ("https://Search.example/es/", "https://search.example:443/es"),
        (CLOUD_ID, "https://abc.eu.example:9243"),
        ("http://[::1]:9201", "http://[::1]:9201"),
        ("https://ann:hunter2@search.example:9200", "https://search.example:9200"),
    ],
)
def test_addresses(given, tidied):
    assert access_to(given).url == tidied


@pytest.mark.parametrize(
    "given",
    [
        "ftp://ann:hunter2@host:21",
        "http://ann:hunter2",
        "http://ann:12/hunter2@host",
        "http://ann:12#hunter2@host",
        "http://host?api_key=hunter2",
        "http://[hunter2",
        "http://",
    ],
)
def test_a_bad_address_is_not_repeated(given):
    with pytest.raises(SigtermsError, match="not valid") as raised:
        access_to(given)
    assert "hunter2" not in str(raised.value)


def test_which_credentials_win(monkeypatch):
    assert access_to("host").authorization is None
    monkeypatch.setenv("ELASTIC_PASSWORD", "open sesame")
    monkeypatch.setenv("ELASTIC_USERNAME", "Aladdin")
    basic = "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="  # The example in RFC 7617.
    assert access_to("host").authorization == basic
    monkeypatch.setenv("ELASTIC_API_KEY", "a2V5\n")
    assert access_to("host").authorization == "ApiKey a2V5"
    assert "a2V5" not in repr(access_to("host"))
    assert access_to("http://Aladdin:open%20sesame@host").authorization == basic


def test_unusable_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("ELASTIC_API_KEY", "two\nlines")
    with pytest.raises(SigtermsError, match="ELASTIC_API_KEY is not valid"):
        access_to("host")
    monkeypatch.setenv("ELASTIC_CA_CERT", str(tmp_path / "missing.pem"))
    with pytest.raises(SigtermsError, match="ELASTIC_CA_CERT"):
        trusted_authorities()
