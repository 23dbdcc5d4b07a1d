import json
import os
import subprocess
import sys
from pathlib import Path

import obstore
import pytest
from databases import noise
from exports import picture, write

import tfpicpac as tp

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import web_server

KEYS = {"access_key_id": "MADEUPKEYID", "secret_access_key": "made-up-secret"}


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    web_server.bring_up_loopback()
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "AZURE_"))]:
        del os.environ[name]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TFPICPAC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("tfpicpac._remote._given", {})
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """300 images of 110 kB, with a copied and a linked database of them."""
    folder = tmp_path_factory.mktemp("files")
    write(folder / "photos", {f"{'aé'[n % 2]}/{n} %41#+.png": picture(noise(n, 192, 192)) for n in range(300)})
    tp.import_data(folder / "photos", folder / "sets/copied.db")
    tp.import_data(folder / "photos", folder / "sets/linked.db", copy=False)
    return folder


@pytest.fixture(scope="session")
def web(files, tmp_path_factory):
    """The folder of the log and certificate of an nginx that serves `files`."""
    with web_server.nginx(files, scratch := tmp_path_factory.mktemp("nginx")):
        yield scratch


@pytest.fixture(scope="session")
def s3(files, tmp_path_factory):
    """The storage options of a SeaweedFS whose bucket "data" has `files`."""
    scratch = tmp_path_factory.mktemp("weed")
    credentials = [{"accessKey": KEYS["access_key_id"], "secretKey": KEYS["secret_access_key"]}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    (scratch / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = "weed server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.volumeSizeLimitMB=100 -volume.max=30"
    command += " -volume.minFreeSpace=100MiB -s3 -s3.config=s3.json -s3.port.iceberg=0"
    options = KEYS | {"endpoint": "http://127.0.0.1:8333"}
    with open(scratch / "log", "wb") as log, subprocess.Popen(command.split(), cwd=scratch, stderr=log) as server:
        try:
            web_server.wait_for_port(8333, server)
            shell = ["weed", "shell", "-master=127.0.0.1:9333", "-filer=127.0.0.1:8888"]
            subprocess.run(shell, input=b"s3.bucket.create -name data\n", cwd=scratch, check=True, timeout=120)
            store = obstore.store.S3Store("data", client_options={"allow_http": True}, **options)
            for path in sorted(path for path in files.rglob("*") if path.is_file()):
                store.put(str(path.relative_to(files)), path.read_bytes())
            yield options
        finally:
            server.kill()
