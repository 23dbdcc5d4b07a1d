"""Text is UTF-8 unless the user or the file itself names another encoding."""

import json

import pytest
from exports import BLANK, coco, labelme, voc, write

import tfpicpac as tp
from tfpicpac.cli import main

ROW = "0 0.5 0.5 0.5 0.5"
# Each has the class NAME, on the second line of the first file. Then come the source and the other files.
EXPORTS = {
    "table": ("t.csv", "path,label\na.png,NAME", "t.csv", {}),
    "list": ("t.txt", "\na.png NAME", "t.txt", {}),
    "boxes": ("t.csv", "file,class,x1,y1,x2,y2\na.png,NAME,1,1,5,5", "", {}),
    "coco": ("a.json", "\n" + json.dumps(coco([], categories=["NAME"])), "", {}),
    "labelme": ("a.json", "\n" + json.dumps(labelme(("NAME", "point", [[9, 9]]))), "", {}),
    "voc": ("a.xml", voc(("\nNAME", 1, 1, 5, 5)), "", {}),
    "yaml": ("data.yaml", "names:\n- NAME", "", {"a.txt": ROW}),
    "names": ("classes.txt", "\nNAME", "", {"a.txt": ROW}),
}
NAMES = {"gbk": "狗", "windows-1251": "кошка", "windows-1252": "café"}


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("format", EXPORTS)
def test_another_encoding_is_refused_until_it_is_named(imported, format, encoding):
    file, text, source, others = EXPORTS[format]
    files = others | {"a.png": BLANK, file: text.replace("NAME", NAMES[encoding]).encode(encoding)}
    with pytest.raises(tp.DataError, match=f"{file}.*line 2.*text_encoding"):
        imported(files, source)
    assert imported(files, source, text_encoding=encoding).db.classes == [NAMES[encoding]]


@pytest.mark.parametrize("format", ["coco", "labelme", "voc", "yaml"])
def test_parsers_read_utf_16_by_their_own_rules(imported, format):
    file, text, source, others = EXPORTS[format]
    files = others | {"a.png": BLANK, file: text.replace("NAME", "狗").encode("utf-16")}
    assert imported(files, source).db.classes == ["狗"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
@pytest.mark.parametrize(("file", "text"), [("a.txt", ROW), EXPORTS["boxes"][:2]])
def test_labels_in_utf_16_are_never_passed_over(imported, file, text, encoding):
    files = {"a.png": BLANK, file: text.encode(encoding)}
    with pytest.raises(tp.DataError, match="text_encoding"):
        imported(files)
    assert len(imported(files, text_encoding=encoding).records[0].objects) == 1


@pytest.mark.parametrize("encoding", NAMES)
def test_xml_that_declares_its_encoding_needs_no_option(imported, encoding):
    xml = f'<?xml version="1.0" encoding="{encoding}"?>' + voc((NAMES[encoding], 1, 1, 5, 5))
    assert imported({"a.png": BLANK, "a.xml": xml.encode(encoding)}).db.classes == [NAMES[encoding]]


def test_the_option_overrules_a_declaration_that_is_untrue(imported):
    xml = '<?xml version="1.0" encoding="utf-8"?>' + voc(("狗", 1, 1, 5, 5))
    files = {"a.png": BLANK, "a.xml": xml.encode("gbk")}
    with pytest.raises(tp.DataError, match="text_encoding"):
        imported(files)
    assert imported(files, text_encoding="gbk").db.classes == ["狗"]


def test_the_command_has_the_option(tmp_path):
    write(tmp_path, {"a.png": BLANK, "t.csv": "path,label\na.png,狗".encode("gbk")})
    assert main(["import", str(tmp_path / "t.csv"), str(tmp_path / "a.db"), "--text-encoding", "gbk"]) == 0
    assert tp.Database(tmp_path / "a.db").classes == ["狗"]


@pytest.mark.parametrize("name", ["klingon", "hex", None])
def test_what_is_no_encoding_is_refused(imported, name):
    with pytest.raises(ValueError, match="text_encoding must name an encoding"):
        imported({"a.png": BLANK}, text_encoding=name)
