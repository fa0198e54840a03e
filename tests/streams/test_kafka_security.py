"""TLS and SASL against a real broker's listeners."""

import subprocess

import pytest
from msgspec.structs import replace

from graphstore.errors import LurewatchError
from lurewatch.kafka import connect
from lurewatch.settings import Settings
from streams.kafka import cluster
from tests.harness.broker import Broker
from tests.harness.kafka_runs import read_all

LOGIN = Settings(kafka_security="sasl_ssl", kafka_username="moderator", kafka_password="right")


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """One self-signed certificate serves as the authority, the broker's and the client's."""
    folder = tmp_path_factory.mktemp("keys")
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=tests -addext"
    command = ["openssl", *request.split(), "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (folder / "both.pem").write_text((folder / "key.pem").read_text() + (folder / "cert.pem").read_text())
    return folder


@pytest.fixture(scope="module")
def secured(kafka, keys, tmp_path_factory):
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": keys / "both.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": keys / "cert.pem",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{module} required user_moderator="right";',
    }
    with Broker(tmp_path_factory.mktemp("secured"), kafka.libs, ("SSL", "SASL_SSL"), properties) as broker:
        broker.create("events", 1)
        broker.produce("events", [b"hello"])
        yield broker


def test_a_login_over_tls_is_accepted_only_with_the_right_password(secured, keys):
    url = f"kafka://{secured.addresses['SASL_SSL']}/events"
    settings = replace(LOGIN, kafka_ca_file=str(keys / "cert.pem"))
    assert read_all(url, settings=settings).lines == [b"hello"]
    with pytest.raises(LurewatchError, match="refused the login") as refused:
        connect(url, replace(settings, kafka_password="mistyped"))
    assert "mistyped" not in str(refused.value)


def test_a_client_certificate_is_accepted(secured, keys):
    cert, key = str(keys / "cert.pem"), str(keys / "key.pem")
    settings = Settings(kafka_security="ssl", kafka_ca_file=cert, kafka_cert_file=cert, kafka_key_file=key)
    assert read_all(f"kafka://{secured.addresses['SSL']}/events", settings=settings).lines == [b"hello"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        pytest.param(LOGIN, "certificate verify failed", id="an unknown authority"),
        pytest.param(Settings(), "Cannot reach Kafka", id="plain text to a TLS port"),
    ],
)
def test_a_broker_that_cannot_be_reached_or_trusted_is_an_error(secured, monkeypatch, settings, message):
    monkeypatch.setattr(cluster, "START_SECONDS", 1.5)
    with pytest.raises(LurewatchError, match=message):
        connect(f"kafka://{secured.addresses['SASL_SSL']}", settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        pytest.param(replace(LOGIN, kafka_password=None), "needs kafka_username and", id="no password"),
        pytest.param(replace(LOGIN, kafka_security="ssl"), "login needs", id="a login without SASL"),
        pytest.param(Settings(kafka_ca_file="ca.pem"), "certificates need", id="a certificate without TLS"),
        pytest.param(replace(LOGIN, kafka_ca_file="missing.pem"), "ssl.ca.location", id="a missing file"),
    ],
)
def test_settings_that_cannot_work_are_refused(secured, settings, message):
    with pytest.raises(LurewatchError, match=message):
        connect(f"kafka://{secured.address}", settings)
