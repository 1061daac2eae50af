import asyncio
import time

import jwt
import pytest

from astragal import Server
from astragal.api import issuer as issuer_module
from astragal.api.tokens import Tokens
from astragal.config import Settings, SetupError
from astragal.refusal import Refused
from tests.support.http import get
from tests.support.issuer import AUDIENCE, ISSUER, Issuer
from tests.support.waiting import eventually

SECRET = "secret" * 6


def signed(**claims):
    return jwt.encode(claims, SECRET, "HS256")


@pytest.fixture
def issuer():
    with Issuer() as issuer:
        issuer.add_key("one")
        yield issuer


@pytest.fixture
def tokens(issuer):
    settings = Settings(redis_url="", jwks_url=issuer.url, token_issuer=ISSUER, token_audience=AUDIENCE)
    return Tokens(settings, lambda: SECRET)


async def refusal(tokens, token):
    with pytest.raises(Refused) as caught:
        await tokens.claims(token)
    return caught.value


async def test_an_issuers_players_and_adopted_guests_play_where_guests_may_not(issuer, start_node, connect):
    issuer.add_key("rsa", "RS256")
    node = start_node("--no-guests", "--secret", SECRET, *issuer.flags)
    for key in issuer.keys:
        token = issuer.token(key, name="Ann", aud=["other", AUDIENCE], admin=True, manage=True)
        ann = await connect(node, "Impostor", token)
        assert (ann.player, ann.name, ann.token) == ("oidc:auth0|7", "Ann", token)
        assert (await get(f"{node.http}/api/results", token=token)).status == 403

    token = signed(sub="guest:1", name="Bea", adopted=True)
    bea = await connect(node, "Impostor", token)
    assert (bea.player, bea.name, bea.token) == ("guest:1", "Bea", token)
    guest = await connect(node, hello=False)
    assert (
        "no guests" in (await guest.request("hello", token=signed(sub="guest:1", adopted="yes")))["message"]
    )


async def test_a_guests_new_token_has_no_rights(tokens):
    guest = await tokens.identify(signed(sub="guest:1", manage=True, adopted=1), "Ann")
    assert await tokens.claims(guest.token) == {"sub": "guest:1", "name": "Ann"}


async def test_the_issuers_ids_and_ours_cannot_meet(issuer, tokens):
    for sub in ("guest:1", "bot:hard", "user-7"):
        token = issuer.token("one", sub=sub, exp=None, manage=True, adopted=True)
        assert await tokens.claims(token) == {"sub": f"oidc:{sub}"}
    assert "'oidc:'" in (await refusal(tokens, signed(sub="oidc:user-7"))).message
    without_issuer = Tokens(Settings(redis_url=""), lambda: SECRET)
    assert (await without_issuer.claims(signed(sub="oidc:user-7")))["sub"] == "oidc:user-7"


async def test_bad_tokens_are_refused_by_cause(issuer, tokens):
    issuer.add_key("two")
    issuer.add_key("rsa", "RS256")
    for token, cause in [
        (issuer.token("one", iss="https://other.test/"), "--token-issuer"),
        (issuer.token("one", iss=None), "no `iss`"),
        (issuer.token("one", aud="another-game"), "--token-audience"),
        (issuer.token("one", aud=None), "no `aud`"),
        (issuer.token("one", exp=time.time() - 2), "expired"),
        (issuer.token("one", sub=None), "no `sub`"),
        (issuer.token("one", sub=""), "`sub`"),
        (issuer.token("one", sub="a" * 128), "`sub`"),
        (issuer.token("one", name=7), "`name`"),
        (issuer.token("two", kid="one"), "not signed with the issuer's key"),
        (issuer.token("rsa", kid="one"), "`alg`"),
        (
            jwt.encode({"sub": "a"}, "other" * 8, headers={"kid": "one"}),
            "not signed with this server's secret",
        ),
        (jwt.encode({"sub": "a"}, None, "none", headers={"kid": "one"}), "`alg`"),
        (jwt.encode({"sub": "a"}, *issuer.keys["one"]), "`kid`"),
        (jwt.utils.base64url_encode(b'{"alg":"RS256","kid":[]}').decode() + ".e30.", "Key ID"),
        ("ÿ.ÿ.ÿ", "JWT"),
    ]:
        refused = await refusal(tokens, token)
        assert refused.code == "unauthorized"
        assert cause in refused.message


async def test_a_new_key_works_at_once_and_a_withdrawn_one_stops(issuer, tokens, monkeypatch):
    old = issuer.token("one")
    await tokens.claims(old)
    issuer.add_key("two")
    await tokens.claims(issuer.token("two"))
    await tokens.claims(old)
    assert issuer.fetches == 2

    del issuer.keys["one"]
    monkeypatch.setattr(issuer_module, "_REFRESH_PAUSE", 0.01)
    refreshing = asyncio.create_task(tokens.issuer.run())
    await eventually(lambda: issuer.fetches > 3)
    refreshing.cancel()
    assert (await refusal(tokens, old)).code == "unauthorized"


@pytest.mark.parametrize("answer", [None, (500, b""), (200, b"<html>"), (200, b'{"keys": []}')])
async def test_unknown_keys_cost_one_fetch_and_known_ones_outlast_the_issuer(
    issuer, tokens, monkeypatch, answer
):
    monkeypatch.setattr(issuer_module, "_COOLDOWN", 3600)
    await tokens.claims(issuer.token("one"))
    issuer.answer = answer
    unknown = [issuer.token("one", kid=f"made-up-{number}") for number in range(40)]
    refusals = await asyncio.gather(*(refusal(tokens, token) for token in unknown[:20]))
    refusals += [await refusal(tokens, token) for token in unknown[20:]]
    assert {refused.code for refused in refusals} == {"unavailable" if answer else "unauthorized"}
    assert issuer.fetches == 2
    await tokens.claims(issuer.token("one"))


async def test_a_slow_issuer_holds_up_only_those_who_need_it(issuer, tokens):
    await tokens.claims(issuer.token("one"))
    issuer.awake.clear()
    issuer.add_key("two")
    waiting = asyncio.create_task(tokens.claims(issuer.token("two")))
    await eventually(lambda: issuer.fetches == 2)
    await tokens.claims(issuer.token("one"))
    assert not waiting.done()
    issuer.awake.set()
    await waiting


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"jwks_url": "https://issuer.test/keys", "token_issuer": "a"}, "--token-audience"),
        ({"token_audience": "a"}, "--jwks-url"),
        ({"jwks_url": "issuer.test/keys"}, "not a URL"),
        *(({"token_prefix": prefix}, "token_prefix") for prefix in ("", "g", "guest:x", "bot", "x" * 33)),
    ],
)
def test_unsafe_settings_are_refused(settings, cause):
    with pytest.raises(SetupError, match=cause):
        Server(redis_url="redis://127.0.0.1", **settings)
