"""The explorer's pages, through Flask's test client. tests/browser tries them in a browser."""

import html
import io
import re
import socket
import threading
from pathlib import Path

import numpy as np
import pytest
from engine import encode, smooth
from PIL import Image
from scenes import write

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._explore import search
from tfpicpac._explore.app import make_app
from tfpicpac._explore.pages import PAGE
from tfpicpac.cli import main

MARKUP = '"><script>alert(1)</script>'


def client_for(db, *transforms):
    """Each of its requests has the token."""
    app = make_app(db._store, "secret", transforms)
    serve = app.wsgi_app
    app.wsgi_app = lambda env, start: serve(env | {"QUERY_STRING": env["QUERY_STRING"] + "&token=secret"}, start)
    return app.test_client()


def listed(client, **query):
    page = client.get("/", query_string=query)
    assert page.status_code == 200
    return [int(position) for position in re.findall(r'class="card" href="/records/(\d+)', page.text)]


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    records = [
        {"image": np.full((4, 4), n, np.uint8), "label": ("a", "b", MARKUP)[n % 3], "filename": f"Été/{n}.png"}
        for n in range(150)
    ]
    return write(tmp_path_factory.mktemp("explore") / "numbered.db", records, classes=["a", "b", MARKUP])


def test_pages_filters_and_searches(numbered):
    client = client_for(numbered)
    assert listed(client) == listed(client, page="x") == listed(client, page=-1) == list(range(PAGE))
    assert listed(client, page=3) == listed(client, page=10**30) == list(range(2 * PAGE, 150))
    assert listed(client, label=1) == list(range(1, 150, 3))
    assert listed(client, name="éTÉ/14") == [14, *range(140, 150)]
    assert listed(client, name="/14", label=2) == [14, 140, 143, 146, 149]
    assert listed(client, name=".*") == listed(client, label=7) == []
    neighbours = re.findall(r'rel="(?:prev|next)" href="/records/(\d+)', client.get("/records/7?label=1").text)
    assert neighbours == ["4", "10"]
    assert Image.open(io.BytesIO(client.get("/records/99.jpg").data)).getpixel((9, 9)) == (99, 99, 99)
    assert client.get("/records/150").status_code == client.get("/records/150.jpg").status_code == 404


def test_classes_of_objects_and_of_masks_filter_too(tmp_path):
    image, holds = np.zeros((8, 8), np.uint8), [[0], [0, 1], [], [1, 1]]
    boxed = [{"image": image, "objects": [tp.Object(label, xyxy=(1, 1, 6, 6)) for label in each]} for each in holds]
    masked = [{"image": image, "mask": np.resize(each or [2], (8, 8))} for each in holds]
    for name, records in (("boxed", boxed), ("masked", masked)):
        client = client_for(write(tmp_path / name, records))
        assert listed(client, label=1) == [1, 3] and listed(client, label=0) == [0, 1]
        drawn, hidden = (Image.open(io.BytesIO(client.get(f"/records/3.jpg{q}").data)) for q in ("", "?show="))
        assert np.max(drawn) > 90 and np.max(hidden) == 0


def test_a_search_answers_before_the_index_is_complete(numbered, monkeypatch):
    reached, go_on, read = threading.Event(), threading.Event(), search._Index._read

    def stalling(index, position):
        if position == 30:
            reached.set()
            go_on.wait(30)
        return read(index, position)

    monkeypatch.setattr(search._Index, "_read", stalling)
    monkeypatch.setattr(search, "_PATIENCE", 0)
    client = client_for(numbered)
    listed(client, name="5.")
    assert reached.wait(30)
    assert listed(client, name="5.") == [5, 15, 25] and "20% searched" in client.get("/?name=5.").text
    go_on.set()
    monkeypatch.setattr(search, "_PATIENCE", 30)
    assert listed(client, name="5.") == list(range(5, 150, 10)) and "searched" not in client.get("/?name=5.").text


def test_every_name_is_text(tmp_path):
    record = {"image": smooth(8, 8), "objects": [tp.Object(0, xyxy=(1, 1, 5, 5))], "filename": MARKUP + "\udcff"}
    client = client_for(write(tmp_path / "<b>.db", [record | {MARKUP: MARKUP}], classes=[MARKUP]))
    for path in ("/", "/records/0"):
        for query in ({}, {"name": MARKUP, "t": MARKUP}):
            page = client.get(path, query_string=query).text
            assert "<script>" not in page and "<b>.db" not in page
            assert MARKUP + "\\udcff" in html.unescape(page)


def test_it_answers_only_this_machine_and_only_reads(numbered):
    client = client_for(numbered)
    for path in ("/", "/records/0", "/records/0.jpg", "/static/explorer.js"):
        for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80", "localhost:1@a.test", ""):
            assert client.get(path, headers={"Host": host}).status_code in (400, 403)
        assert client.get(path, headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}).status_code == 403
        with client.get(path, headers={"Host": "127.0.0.1:9000"}) as response:
            assert response.status_code == 200 and "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert {client.open(path, method=method).status_code for method in ("POST", "PUT", "DELETE")} == {405}


def test_every_page_needs_the_token_and_passes_it_on(numbered):
    client = make_app(numbered._store, "secret").test_client()
    for path in ("/", "/records/0", "/records/0.jpg", "/records/999"):
        for query in ({}, {"token": ""}, {"token": "secre"}, {"token": "sécret"}):
            assert client.get(path, query_string=query).status_code == 403
    for path in ("/", "/records/1"):
        page = client.get(path, query_string={"token": "secret"}).text
        assert 'name="token" value="secret"' in page
        links = re.findall(r'(?:href|src)="(/[^"]*)', page)
        assert links
        assert all("token=secret" in link for link in links)


def test_previews(numbered):
    client = client_for(numbered, T.RandomErasing(1))
    first, second = (client.get(f"/records/99?seed={seed}").text for seed in (0, 1))
    assert 'value="RandomErasing(' in first
    assert len({page.partition('id="preview"')[2] for page in (first, second)}) == 2
    for typed, message in [("Resize(100000)", "at most 4,096"), ("open('x')", "no transform")]:
        assert message in client.get("/records/0", query_string={"t": typed}).text


def test_damaged_empty_and_picpac_files_open(tmp_path):
    path = Path(write(tmp_path / "a.db", [{"image": encode(smooth(8, 8, n)), "filename": "a"} for n in range(2)]).path)
    path.write_bytes(path.read_bytes().replace(b"IDAT", b"IDAX", 1))
    client = client_for(tp.Database(path))
    assert listed(client) == [0, 1] and listed(client, name="a") == [1]
    assert "1 unreadable record was not searched" in client.get("/?name=a").text
    assert "checksum" in client.get("/records/0").text and client.get("/records/0.jpg").status_code == 200
    for name in ("empty", "shapes", "typed_fields"):
        db = tp.Database(Path(__file__).parents[1] / f"golden/picpac/db/{name}.db")
        client = client_for(db)
        assert listed(client) == list(range(min(len(db), PAGE)))
        assert not db or "under these transforms" in client.get("/records/0?t=").text


def test_a_missing_linked_file_does_not_end_the_search(tmp_path):
    (tmp_path / "photos/cat").mkdir(parents=True)
    for n in range(3):
        Image.fromarray(smooth(8, 8, n)).save(tmp_path / f"photos/cat/{n}.png")
    tp.import_data(tmp_path / "photos", tmp_path / "a.db", copy=False)
    db = tp.Database(tmp_path / "a.db")
    Path(tmp_path, "photos", db[0].filename).unlink()
    client = client_for(db)
    assert listed(client, name="png") == [1, 2]
    assert "1 unreadable record" in client.get("/?name=png").text


def test_a_database_that_is_removed_and_made_again(tmp_path):
    record = {"image": smooth(8, 8)}
    client = client_for(write(tmp_path / "a.db", [record] * 2))
    (tmp_path / "a.db").unlink()
    gone = client.get("/")
    assert gone.status_code == 503 and "cannot be read" in gone.text
    write(tmp_path / "a.db", [record] * 3)
    assert listed(client) == [0, 1, 2]


def test_several_labels_are_named_and_filtered(tmp_path):
    rows = ["image,label", "0.png,sun;sea", "1.png,sea", "2.png,sun"]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    for n in range(3):
        Image.fromarray(smooth(8, 8, n)).save(tmp_path / f"{n}.png")
    tp.import_data(tmp_path / "labels.csv", tmp_path / "a.db")
    db = tp.Database(tmp_path / "a.db")
    client = client_for(db)
    assert sorted(db[n].filename for n in listed(client, label=db.classes.index("sun"))) == ["0.png", "2.png"]
    assert "<b>sea, sun</b>" in client.get("/").text


def test_no_page_gives_the_token_away(numbered):
    client = make_app(numbered._store, "secret").test_client()
    for path in ("/nowhere", "/records/999", "/static/nothing"):
        refused = client.get(path)
        assert refused.status_code == 403 and "secret" not in refused.text


def test_a_taken_port_is_an_error(numbered, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["explore", numbered.path, "--port", str(taken.getsockname()[1])]) == 1
    assert "choose another" in capsys.readouterr().err
