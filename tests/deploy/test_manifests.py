"""The files under deploy/, read by their own tools, and their settings given to a real node."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from astragal.cli.serve import serve
from tests.support.client import play_move, start_ur
from tests.support.http import get
from tests.support.nodes import Node
from tests.support.processes import clean_env
from tests.support.redis_servers import RedisServer
from tests.support.tools import need

ROOT = Path(__file__).parents[2]
KUBERNETES = ROOT / "deploy/kubernetes"
RESOURCES = {
    (resource["kind"], resource["metadata"]["name"]): resource
    for folder in (KUBERNETES, KUBERNETES / "archive")
    for name in yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    for resource in yaml.safe_load_all((folder / name).read_text())
}
VARIABLES = {variable for option in serve.params for variable in option.envvar}


def pod_of(kind, name):
    return RESOURCES[kind, name]["spec"]["template"]["spec"]


@pytest.mark.parametrize("resource", RESOURCES, ids="/".join)
def test_a_kubernetes_resource_fits_the_schema(resource):
    assert kubernetes_validate.validate(RESOURCES[resource], "1.34", strict=True) == "1.34"


async def test_the_pods_settings_work_together(run, connect):
    password = "0123456789abcdef" * 2

    def expanded(text):
        return re.sub(r"\$\(\w+\)", password, text)

    pod = pod_of("Deployment", "astragal")
    assert pod["enableServiceLinks"] is False
    _, _, *arguments = pod_of("StatefulSet", "astragal-redis")["containers"][0]["args"]  # All but --dir.
    redis = run(RedisServer(*map(expanded, arguments)))
    env = {entry["name"]: expanded(entry.get("value", password)) for entry in pod["containers"][0]["env"]}
    assert set(env) - VARIABLES == {"REDIS_PASSWORD"}
    env["REDIS_URL"] = env["REDIS_URL"].replace("astragal-redis:6379", f"127.0.0.1:{redis.port}")
    node = run(Node("--require-redis", env=env))
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert (await get(node.http + pod["containers"][0][probe]["httpGet"]["path"])).status == 200
    players = [await connect(node), await connect(node)]
    await play_move(await start_ur(*players), *players)


def test_compose_reads_its_file():
    command = [need("docker-compose"), "-f", ROOT / "deploy/compose.yaml", "config", "--format", "json"]
    services = json.loads(subprocess.check_output(command, env=clean_env()))["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    for address in services["proxy"]["environment"]["NODES"].split():
        node = services[address.removesuffix(":8000")]
        assert set(node["environment"]) <= VARIABLES
        assert Path(node["build"]["context"], node["build"]["dockerfile"]).is_file()


def test_compose_and_kubernetes_lead_the_nodes_to_their_postgres():
    files = ["-f", ROOT / "deploy/compose.yaml", "-f", ROOT / "deploy/compose.archive.yaml"]
    command = [need("docker-compose"), *files, "config", "--format", "json"]
    config = subprocess.check_output(command, env=clean_env({"DATABASE_PASSWORD": "secret"}))
    services = json.loads(config)["services"]
    assert services["postgres"]["environment"] == {"POSTGRES_USER": "astragal", "POSTGRES_PASSWORD": "secret"}
    for node in ("node1", "node2"):
        env = services[node]["environment"]
        assert {"REDIS_URL"} < set(env) <= VARIABLES
        assert env["ASTRAGAL_DATABASE_URL"] == "postgresql://astragal:secret@postgres/astragal"

    patch = yaml.safe_load((KUBERNETES / "archive/nodes.yaml").read_text())
    password, url = patch["spec"]["template"]["spec"]["containers"][0]["env"]
    postgres = pod_of("StatefulSet", "astragal-postgres")["containers"][0]
    assert {**password, "name": "POSTGRES_PASSWORD"} in postgres["env"]
    assert url["name"] in VARIABLES
    assert ("Service", re.search(r"@(.*)/", url["value"])[1]) in RESOURCES


def test_the_image_and_heroku_set_only_variables_that_exist():
    text = (ROOT / "deploy/Dockerfile").read_text() + (ROOT / "app.json").read_text()
    assert {"ASTRAGAL_HOST", "ASTRAGAL_REQUIRE_REDIS"} <= set(re.findall(r"ASTRAGAL_\w+", text)) <= VARIABLES


def test_the_wheel_holds_every_file_of_every_package(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    (wheel,) = tmp_path.iterdir()
    source = {
        path.relative_to(ROOT / tree).as_posix()
        for tree in ("server", "client/python", "client/terminal", "client/web")
        for path in (ROOT / tree).rglob("[!.]*.*")
        if path.suffix != ".pyc"
    }
    source.add("astragal_web/astragal.js")
    assert source - set(zipfile.ZipFile(wheel).namelist()) == set()
    assert {Path(name).suffix for name in source} >= {".lua", ".toml", ".html", ".js"}
