import os
from pathlib import Path

import pytest

from kg_builder.reading import find_files, limits, read_file
from tests.kg_builder.reading.samples import error, parts, sketch, tarred, zipped

TEXT = "肺炎可致发热。"
LITTER = [".git/a", "Thumbs.db", "~$a.docx", "__MACOSX/a.txt", "page_files/a.js"]
KEPT = ["a/b.txt", "c.png", "case_files/d.txt", "page.html"]


def test_a_folder_gives_its_files_once_without_litter(tmp_path: Path) -> None:
    for name in LITTER + KEPT:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(TEXT, "utf-8")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert list(find_files(tmp_path)) == [tmp_path / name for name in KEPT]
    assert list(find_files(tmp_path / "Thumbs.db")) == [tmp_path / "Thumbs.db"]


def test_what_cannot_be_opened_is_reported(tmp_path: Path) -> None:
    (tmp_path / "a").symlink_to("missing")
    (tmp_path / "b").symlink_to("b")
    os.mkfifo(tmp_path / "c")
    errors = [str(part.error) for path in find_files(tmp_path) for part in read_file(path)]
    for cause, message in zip(["No such file", "symbolic links", "pipe"], errors, strict=True):
        assert cause in message


def test_a_folder_that_cannot_be_listed_is_reported(tmp_path: Path) -> None:
    (tmp_path / "locked").mkdir(0o000)
    tmp_path.chmod(0o755)
    user = os.geteuid()
    os.seteuid(user or 65534)  # root can list any folder
    try:
        (path,) = find_files(Path())
        (part,) = read_file(path)
    finally:
        os.seteuid(user)
    path.chmod(0o700)
    assert "cannot be listed" in str(part.error)


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_an_archive_is_read_like_a_folder(name: str) -> None:
    files = dict.fromkeys(LITTER + KEPT, TEXT) | {"表.csv": f"id,text\n7,{TEXT}"}
    found = parts(name, zipped(files) if name == "a.zip" else tarred(files))
    assert list(found) == [*(f"!{kept}" for kept in KEPT), "!表.csv#7"]
    assert [key for key, part in found.items() if part.error] == ["!c.png"]


def test_gbk_names_in_a_zip() -> None:
    data = zipped({"XXXX.txt": TEXT}).replace(b"XXXX", "肺炎".encode("gbk"))
    assert sketch(parts("a.zip", data)["!肺炎.txt"]) == [TEXT]


@pytest.mark.parametrize(("offset", "cause"), [(8, "encrypted"), (16, "damaged")])
def test_a_bad_member_fails_alone(offset: int, cause: str) -> None:
    data = bytearray(zipped({"a.txt": TEXT, "b.txt": TEXT}))
    data[data.index(b"PK\x01\x02") + offset] ^= 1  # its flags, or its checksum
    found = parts("a.zip", bytes(data))
    assert cause in str(found["!a.txt"].error)
    assert sketch(found["!b.txt"]) == [TEXT]


def test_nesting_is_limited() -> None:
    data = zipped({"a.txt": TEXT})
    for _ in range(limits.ARCHIVE_DEPTH - 1):
        data = zipped({"a.zip": data})
    assert sketch(parts("a.zip", data)["!a.zip!a.zip!a.txt"]) == [TEXT]
    assert "nested" in error("a.zip", zipped({"a.zip": data}))


@pytest.mark.parametrize("name", ["a.zip", "a.docx", "a.tgz"])
@pytest.mark.parametrize(("limit", "value"), [("EXPANDED_BYTES", 30), ("ARCHIVE_MEMBERS", 1)])
def test_expansion_is_limited(
    name: str, limit: str, value: int, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(limits, limit, value)
    files = {"a.txt": TEXT, "b.txt": TEXT}
    assert "unpack it first" in error(name, tarred(files) if name == "a.tgz" else zipped(files))


def test_a_marked_subfolder_is_read_only_when_it_is_named(pytestconfig):
    examples = pytestconfig.rootpath / "examples"
    assert {file.parent for file in find_files(examples)} == {examples}
    assert examples / "recipes" / "english.txt" in find_files(examples / "recipes")
