"""Each way to reach and log in to Redis, and what a node says when it cannot."""

import re
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from astragal.config import SetupError
from astragal.redis.discovery import discover
from astragal.redis.url import parse
from tests.support.client import meet_a_bot, start_ur
from tests.support.nodes import run_astragal
from tests.support.play import Traffic, start_scoreboard
from tests.support.processes import free_port
from tests.support.redis_servers import Cluster, RedisServer
from tests.support.tools import need
from tests.support.waiting import eventually

PASSWORD = "s3cret/p@ss:w#rd?%"
IN_A_URL = quote(PASSWORD, safe="")
MANUAL = Path(__file__).parents[2] / "docs" / "redis.md"


@pytest.fixture
def play_on(start_node, connect):
    """Plays on two nodes, through `trouble()` if given, and returns them."""

    async def play(url, trouble=None):
        nodes = [start_node("--log-level", "debug", redis_url=url, prefix="astragal") for _ in range(2)]
        async with Traffic.on(nodes, connect, rooms=2) as traffic:
            if trouble:
                trouble()
        await traffic.assert_nothing_lost()
        for node in nodes:
            assert_no_password(node.log())
        return nodes

    return play


def assert_no_password(text):
    assert "s3cret" not in text


def failure(url):
    result = run_astragal("serve", "--port", 0, "--redis-url", url)
    assert result.returncode in (1, 2), result
    assert "Traceback" not in result.stderr
    assert_no_password(result.stdout + result.stderr)
    return result.stderr.splitlines()[-1]


def certify(folder, name, *signer, usage=True):
    """A certificate for 127.0.0.1 and its key, signed by itself or by `signer`'s."""
    files = folder / f"{name}.pem", folder / f"{name}.key"
    command = [need("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-nodes", "-subj", f"/CN={name}", "-out", files[0], "-keyout", files[1]]
    if signer:
        command += ["-CA", signer[0], "-CAkey", signer[1], "-addext", "subjectAltName=IP:127.0.0.1"]
    if usage:
        command += ["-addext", "keyUsage=keyCertSign,digitalSignature"]
    subprocess.run(command, check=True, capture_output=True)
    return files


def tls_server(binary, certificate, *arguments, config=""):
    port = free_port()
    config += f"tls-port {port}\ntls-cert-file {certificate[0]}\ntls-key-file {certificate[1]}\n"
    server = RedisServer(*arguments, binary=binary, config=config, durable=True)
    server.tls_port = port
    return server


async def test_tls_with_an_own_ca_and_client_certificates(run, binary, play_on, tmp_path):
    ca = certify(tmp_path, "ca")
    server = run(tls_server(binary, certify(tmp_path, "redis", *ca), "--tls-ca-cert-file", ca[0]))
    own, own_key = certify(tmp_path, "node", *ca)
    url = (
        f"rediss://127.0.0.1:{server.tls_port}?ssl_certfile={own}&ssl_keyfile={own_key}&ssl_ca_certs={ca[0]}"
    )
    await play_on(url, server.restart)


async def test_a_self_signed_certificate_is_taken_only_by_choice(run, binary, play_on, tmp_path):
    server = run(tls_server(binary, certify(tmp_path, "redis"), "--tls-auth-clients", "no"))
    url = f"rediss://127.0.0.1:{server.tls_port}"
    message = failure(url)
    assert "ssl_ca_certs" in message
    assert "ssl_cert_reqs=none" in message
    await play_on(f"{url}?ssl_cert_reqs=none")


async def test_a_ca_that_newer_pythons_refuse_is_taken_as_the_error_advises(run, tmp_path):
    ca = certify(tmp_path, "ca", usage=False)
    server = run(tls_server(None, certify(tmp_path, "redis", *ca), "--tls-auth-clients", "no"))
    strict = "ssl_include_verify_flags=VERIFY_X509_STRICT"  # The default from Python 3.13 on.
    url = f"rediss://127.0.0.1:{server.tls_port}?ssl_ca_certs={ca[0]}&{strict}"
    advice = re.search(r"&ssl_exclude_verify_flags=\w+", failure(url))[0]
    assert advice[1:] in MANUAL.read_text("utf-8")
    assert (await discover(url + advice)).masters() == [("127.0.0.1", server.tls_port)]


async def test_sentinel_over_tls(run, binary, play_on, tmp_path):
    ca = certify(tmp_path, "ca")
    certificate = certify(tmp_path, "redis", *ca)
    trust = f"tls-ca-cert-file {ca[0]}\ntls-auth-clients no\ntls-replication yes\n"
    master = run(tls_server(binary, certificate, config=trust))
    watch = f"sentinel monitor games 127.0.0.1 {master.tls_port} 1\n"
    sentinel = run(tls_server(binary, certificate, "--sentinel", config=trust + watch))
    await play_on(f"rediss+sentinel://127.0.0.1:{sentinel.tls_port}/games?ssl_ca_certs={ca[0]}")


async def test_a_unix_socket_with_a_password_and_a_database(run, binary, play_on):
    server = run(RedisServer("--unixsocket", "redis.sock", "--requirepass", PASSWORD, binary=binary))
    await play_on(f"unix://:{IN_A_URL}@{server.folder}/redis.sock?db=2")
    with server.client(password=PASSWORD) as client:
        assert list(client.info("keyspace")) == ["db2"]


async def test_a_password(run, binary, play_on):
    server = run(RedisServer("--requirepass", PASSWORD, binary=binary, durable=True))
    address = f"127.0.0.1:{server.port}"
    assert "password" in failure(f"redis://{address}")
    assert "password" in failure(f"redis://:wrong-s3cret@{address}")
    await play_on(f"redis://:{IN_A_URL}@{address}", server.restart)


def add_documented_user(server, without=None):
    rules = re.search(r"ACL SETUSER astragal (.*?)\n```", MANUAL.read_text("utf-8"), re.DOTALL)[1].split()
    rules = [rule.strip("'").replace("PASSWORD", PASSWORD) for rule in rules if rule != "\\"]
    server.call("ACL", "SETUSER", "astragal", *(rule for rule in rules if rule != without))
    return f"redis://astragal:{IN_A_URL}@127.0.0.1:{server.port}"


@pytest.mark.parametrize("kind", [RedisServer, Cluster])
async def test_the_documented_acl_user_can_do_everything(run, binary, play_on, connect, kind):
    setup = run(kind(binary=binary))
    servers = getattr(setup, "servers", [setup])
    url, *_ = map(add_documented_user, servers)
    url += "/0" if kind is Cluster else "/1"
    nodes = await play_on(url)

    light, dark = [await connect(node) for node in nodes]
    for client in (light, dark):
        await client.ask("quickplay", game="ur")
    await dark.act(await start_ur(light, dark, listed=True), "resign")
    await dark.ask("join", code=(await light.ask("code", room=await light.create()))["code"])
    await meet_a_bot(light)
    assert (await dark.ask("rooms"))["rooms"]
    assert run_astragal("rooms", "list", "--redis-url", url).returncode == 0
    for server in servers:
        with server.client() as client:
            assert {entry["object"] for entry in client.acl_log()} <= {"config|get"}


async def test_a_user_who_may_not_subscribe_is_told_so_and_play_goes_on(store, play_on):
    for node in await play_on(add_documented_user(store, without="&astragal:*")):
        await eventually(lambda node=node: "channel" in node.log())
        assert node.log().count("channel") < 5


@pytest.mark.parametrize("rule", ["~astragal:*", "+evalsha", "+script|load"])
def test_a_user_who_may_not_store_rooms_is_refused_at_the_start(store, rule):
    assert "allowed" in failure(add_documented_user(store, without=rule))


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://:s3cret@127.0.0.1", "must start with"),
        ("redis://:s3cret@127.0.0.1:port", "cannot be read"),
        ("redis://:s3cret/x@127.0.0.1:1", "percent-encode"),
        ("redis://user:12/s3cret@127.0.0.1:1", "percent-encode"),
        ("redis://s3cret#x@127.0.0.1:1", "percent-encode"),
        ("redis://:s3cret@127.0.0.1:1/zero", "database"),
        ("redis://:s3cret@127.0.0.1:1?colour=red", "colour"),
        ("redis://:s3cret@127.0.0.1:1?ssl_cert_reqs=none", "rediss://"),
        ("rediss://:s3cret@127.0.0.1:1?ssl_ca_certs=/no/such.pem", "/no/such.pem"),
        ("redis+sentinel://:s3cret@127.0.0.1:1", "names its master"),
        ("redis+sentinel://:s3cret/x@127.0.0.1:1/games", "percent-encode"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(url, cause):
    with pytest.raises(SetupError) as refused:
        parse(url)
    assert cause in str(refused.value)
    assert_no_password(str(refused.value))


@pytest.mark.parametrize(
    ("url", "address", "password"),
    [
        (" redis://:p@ss@db:7000/\r\n", ("db", 7000), "p@ss"),
        ("REDIS://:p%2Fss@db", ("db", 6379), "p/ss"),
        ("redis://[::1]:7000/0?password=p@ss", ("::1", 7000), "p@ss"),
        ("unix:///run/redis@1/redis.sock", ("/run/redis@1/redis.sock", 0), None),
        ("unix://:pass@/run/redis@1/redis.sock", ("/run/redis@1/redis.sock", 0), "pass"),
        ("redis+sentinel://:p%2Css@one,two:7000/games?sentinel_password=a@b", ("one", 26379), "p,ss"),
    ],
)
def test_urls_as_people_write_them(url, address, password):
    target = parse(url)
    assert (target.addresses[0], target.login.get("password")) == (address, password)


def test_a_redis_that_is_not_there():
    port = free_port()
    assert f"127.0.0.1:{port}" in failure(f"redis://:s3cret@127.0.0.1:{port}")


def test_a_sentinel_or_a_replica_named_as_the_server(run, store):
    assert "redis+sentinel://" in failure(run(RedisServer("--sentinel")).url)
    assert "master" in failure(run(RedisServer("--replicaof", "127.0.0.1", store.port)).url)


@pytest.mark.parametrize(
    ("settings", "warnings"),
    [
        ("--appendonly yes --appendfsync always", []),
        ("--appendonly no", ["does not persist"]),
        ("--appendonly yes --appendfsync everysec", ["appendfsync everysec"]),
        ("--appendonly yes --appendfsync always --maxmemory-policy volatile-lru", ["evicts"]),
    ],
)
async def test_a_redis_that_evicts_or_forgets_is_warned_of(
    run, binary, start_node, connect, settings, warnings
):
    node = start_node(redis_url=run(RedisServer(*settings.split(), binary=binary)).url)
    given = [line for line in node.log().splitlines() if "warning" in line.lower()]
    assert len(given) == len(warnings), given
    assert all(warning in line for warning, line in zip(warnings, given, strict=True))
    await start_scoreboard(await connect(node))
