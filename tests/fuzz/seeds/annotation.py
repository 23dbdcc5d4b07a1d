"""The annotations of the stored databases: PicPac's own, and ours with every added key."""

from pathlib import Path

import picpac_reader

GOLDEN = Path(__file__).parents[2] / "golden"


def seeds():
    for path in sorted(GOLDEN.rglob("*.db")):
        if path.stem in ("boxes", "points", "shapes", "unrendered", "everything-v1"):
            for record in picpac_reader.read(path)[:12]:
                yield from (b"\x27\x13" + field for field in record.fields[1:2] if field.startswith(b"{"))
    yield b'\x01\x01{"shapes":[{"type":"arect","geometry":{"x":1,"y":2,"w":3,"h":4e0,"a":-0.5},"label":[1],"tag":2}]}'
    yield b'\x01\x01{"other":[true,false,null,"\\u00e9\\ud83d\\ude00\\n",{}],"shapes":null}'
