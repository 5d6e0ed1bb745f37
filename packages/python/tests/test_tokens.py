from datetime import datetime, timezone

from service import Canned


def test_an_admin_creates_lists_and_revokes_tokens(memory, connect, name, refused):
    created = memory.create_token(role="admin", prefixes=[name], expires=datetime(2999, 1, 1, tzinfo=timezone.utc))
    tenant = connect(token=created["token"])
    phone = tenant.create_token(name="phone", spaces=[name], expires="1h")
    reader = connect(token=phone["token"])
    assert created["expiresAt"] == "2999-01-01T00:00:00.000Z"
    assert (reader.whoami()["role"], reader.whoami()["spaces"]) == ("read", [name])
    assert [it["name"] for it in tenant.list_tokens()["tokens"]] == [created["name"], f"{created['name']}/phone"]
    with refused("forbidden"):
        tenant.create_token(prefixes="all")

    assert memory.revoke_token(created["name"])["descendants"] == [phone["name"]]
    with refused("unauthorized", "revoked"):
        reader.whoami()


def test_creating_a_token_is_not_retried(proxy, connect, name, refused):
    proxy.faults = [Canned(503)]
    with refused("unavailable"):
        connect(proxy.url).create_token(spaces=[name])
    assert len(proxy.requests) == 1
