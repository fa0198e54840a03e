"""No test binds an address: a host only sets the terms on which the app answers."""

import pytest
from fastapi.testclient import TestClient

from monitoring.access import Access, User, Users
from monitoring.errors import MonitoringError
from tests.monitoring.fakes import make_app

VERDICT = b'{"account": "a", "label": "bot", "moderator": "someone else"}'


@pytest.fixture
def users(database):
    return Users(database)


def judge(client, headers=None, **options):
    headers = {"Content-Type": "application/json"} | (headers or {})
    return client.post("/api/v1/verdicts", content=VERDICT, headers=headers, **options)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *[(host, 200) for host in ("localhost", "LOCALHOST:80", "127.0.0.1:8460", "[::1]:8460")],
        *[
            (host, 403)
            for host in ("evil.example", "127.0.0.1.example", "localhost:1@x.example", "0.0.0.0", "")
        ],
    ],
)
def test_on_loopback_the_host_must_be_loopback(client, host, status):
    assert client.get("/api/v1/queue", headers={"Host": host}).status_code == status
    assert client.get("/healthz", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        pytest.param({}, 200, id="a script"),
        pytest.param(
            {"Origin": "http://127.0.0.1:8460", "Sec-Fetch-Site": "same-origin"}, 200, id="the console"
        ),
        pytest.param({"Origin": "https://evil.example"}, 403, id="another site"),
        pytest.param({"Origin": "http://127.0.0.1:3000"}, 403, id="another port"),
        pytest.param({"Origin": "null"}, 403, id="a sandboxed page"),
        pytest.param({"Sec-Fetch-Site": "same-site"}, 403, id="a sibling site"),
        pytest.param({"Content-Type": "text/plain"}, 415, id="a form that looks like JSON"),
        pytest.param({"Content-Type": "text/plain; x=application/json"}, 415, id="a disguised type"),
        pytest.param({"Content-Type": ""}, 415, id="no type"),
    ],
)
def test_only_this_site_and_scripts_write(client, desk, headers, status):
    assert (judge(client, headers).status_code, desk.audit().total) == (status, status == 200)


@pytest.mark.parametrize(
    ("route", "host"), [("/api/v1/queue", "localhost"), ("/missing", "localhost"), ("/", "evil.example")]
)
def test_every_response_carries_the_policy(client, route, host):
    headers = client.get(route, headers={"Host": host}).headers
    policy = headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    assert (headers["X-Content-Type-Options"], headers["Cache-Control"]) == ("nosniff", "no-store")


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "lurewatch.example"])
def test_another_address_needs_users(users, host):
    with pytest.raises(MonitoringError, match="lurewatch user add NAME --role moderator --state DIR"):
        Access(host, users)


def test_off_loopback_removing_the_last_user_shuts_everyone_out(database, desk, users):
    secret = users.add("ann", "moderator")
    client = TestClient(make_app(database, desk, "0.0.0.0"), base_url="http://lurewatch.example")
    assert judge(client, auth=("ann", secret)).json()["moderator"] == "ann"
    assert judge(client, {"Origin": "http://evil.example"}, auth=("ann", secret)).status_code == 403
    users.remove("ann")
    assert judge(client, auth=("ann", secret)).status_code == judge(client).status_code == 401


def test_once_there_are_users_loopback_needs_them_too(client, users):
    secret = users.add("vi", "viewer")
    for route in ("/", "/metrics", "/openapi.json", "/api/v1/queue"):
        assert client.get(route).headers["WWW-Authenticate"].startswith("Basic")
    assert client.get("/healthz").status_code == client.get("/readyz").status_code == 200
    assert client.get("/metrics", headers={"Authorization": f"Bearer {secret}"}).status_code == 200
    assert client.get("/api/v1/queue", auth=("vi", secret)).status_code == 200
    assert client.get("/api/v1/queue", auth=("ann", secret)).status_code == 401
    assert judge(client, auth=("vi", secret)).status_code == 403


def test_a_proxy_can_stand_before_loopback_only_while_there_are_users(client, users):
    proxied = {"Host": "lurewatch.example", "Origin": "https://lurewatch.example"}
    secret = users.add("ann", "moderator")
    assert judge(client, proxied).status_code == 401
    assert judge(client, proxied, auth=("ann", secret)).status_code == 200
    users.remove("ann")
    assert judge(client, proxied, auth=("ann", secret)).status_code == 403


@pytest.mark.parametrize(
    "authorization", [b"Bearer", b"Bearer lw_wrong", b"Basic !", b"Basic /w==", b"Basic \xe9"]
)
def test_bad_credentials_are_refused(client, users, authorization):
    users.add("ann", "moderator")
    assert client.get("/metrics", headers={b"Authorization": authorization}).status_code == 401


def test_a_secret_is_stored_only_as_a_hash(users, path):
    secret = users.add("ann", "moderator")
    assert users.list() == [User("ann", "moderator")]
    assert all(secret.encode() not in file.read_bytes() for file in path.parent.iterdir())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        pytest.param(lambda users: users.add("ann", "viewer"), "already", id="a name twice"),
        pytest.param(
            lambda users: users.add("a:b", "viewer"), "a name is", id="a colon, which Basic cannot carry"
        ),
        pytest.param(lambda users: users.add("bo", "admin"), "a role is", id="an unknown role"),
        pytest.param(lambda users: users.remove("bo"), "no user", id="removing a stranger"),
    ],
)
def test_bad_changes_to_users_are_refused(users, call, message):
    users.add("ann", "moderator")
    with pytest.raises(MonitoringError, match=message):
        call(users)
