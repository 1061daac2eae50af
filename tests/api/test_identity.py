import time

import jwt
import pytest

SECRET, OLD_SECRET = "new" * 12, "old" * 12


def signed(secret=SECRET, **claims):
    return jwt.encode(claims, secret, "HS256")


async def test_a_guests_token_works_on_any_node_after_any_restart(start_node, connect):
    first = start_node()
    guest = await connect(first, "Ann")
    first.kill()
    back = await connect(start_node(), token=guest.token)
    assert guest.player.startswith("guest:")
    assert (back.player, back.name, back.token) == (guest.player, "Ann", guest.token)


async def test_a_guest_may_rename_and_the_new_token_remembers(server, connect):
    guest = await connect(server, "Ann")
    renamed = await connect(server, "Anna", guest.token)
    later = await connect(server, token=renamed.token)
    assert (later.player, later.name) == (guest.player, "Anna")


async def test_an_applications_token_comes_back_unchanged_and_its_name_wins(start_node, connect):
    node = start_node(env={"ASTRAGAL_SECRET": f"{SECRET},{OLD_SECRET}"})
    for secret in (SECRET, OLD_SECRET):
        token = signed(secret, sub="user-7", name="Ann", exp=time.time() + 600)
        client = await connect(node, "Impostor", token)
        assert (client.player, client.name, client.token) == ("user-7", "Ann", token)
    assert "comma" not in node.log()
    guest = await connect(node)
    assert jwt.decode(guest.token, SECRET, ["HS256"])["sub"] == guest.player


@pytest.mark.parametrize("secret", [f"{SECRET},x7", f"{SECRET}#,{OLD_SECRET}"])
def test_a_secret_that_looks_split_is_warned_of(start_node, secret):
    assert "split at a comma" in start_node(env={"ASTRAGAL_SECRET": secret}).log()


async def test_a_name_is_cleaned_wherever_it_comes_from(start_node, connect):
    node = start_node(env={"ASTRAGAL_SECRET": SECRET})
    for name, claims, shown in [
        ("A\nn\x1bn", None, "Ann"),
        ("\u200b", {"sub": "guest:1234"}, "Guest 1234"),
        (None, {"sub": "guest:1234", "name": "\u202eAnn"}, "Ann"),
        (None, {"sub": "a", "name": "n" * 31 + "\u200dn"}, "n" * 31),
        (None, {"sub": "user\n7", "name": "\u200b"}, "user7"),
        (None, {"sub": "\u200b"}, "Player"),
    ]:
        assert (await connect(node, name, claims and signed(**claims))).name == shown


async def test_bad_tokens_are_refused_by_cause_and_the_socket_stays_open(start_node, connect):
    client = await connect(start_node("--no-guests", env={"ASTRAGAL_SECRET": SECRET}), hello=False)
    for token, cause in [
        (None, "no guests"),
        (signed(sub="guest:1"), "no guests"),
        (signed(OLD_SECRET, sub="a"), "not signed"),
        (signed(sub="a", exp=1), "expired"),
        (signed(sub="a", exp=time.time() - 2), "expired"),
        (signed(sub="a", exp="soon"), "(exp) must be an integer"),
        (signed(sub="a", nbf=time.time() + 600), "`nbf`"),
        (signed(name="a"), "no `sub`"),
        (signed(sub=7), "`sub` is not text"),
        (jwt.utils.base64url_encode(b'{"alg":"RS256"}').decode() + ".e30.", "RS256"),
        (signed(sub=""), "`sub`"),
        (signed(sub="bot:hard"), "`sub`"),
        (signed(sub="\ud800"), "`sub`"),
        (signed(sub="a", name=7), "`name`"),
        (jwt.encode({"sub": "a"}, None, "none"), "HS256"),
        ("ÿ.ÿ.ÿ", "HS256"),
    ]:
        refusal = await client.request("hello", token=token)
        assert refusal["code"] == "unauthorized"
        assert cause in refusal["message"]
    assert (await client.hello(token=signed(sub="a", nbf=time.time() + 50)))["player"] == "a"


@pytest.mark.parametrize("request_type", ["ping", "games"])
async def test_hello_comes_first_and_once(server, connect, request_type):
    client = await connect(server, hello=False)
    assert (await client.request(request_type))["code"] == "unauthorized"
    assert (await client.hello())["protocol"] == 1
    assert (await client.request("hello"))["code"] == "bad_request"


async def test_a_guest_who_comes_back_outlasts_a_change_of_secret(start_node, connect):
    guest = token = None
    for secrets in (OLD_SECRET, f"{SECRET},{OLD_SECRET}", SECRET):
        client = await connect(start_node(env={"ASTRAGAL_SECRET": secrets}), token=token)
        guest, token = guest or client.player, client.token
        assert client.player == guest
