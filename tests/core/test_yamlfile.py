import pytest

from probar_tui.config.yamlfile import MAX_BYTES, read_yaml
from probar_tui.core.errors import InputError
from tests.helpers import write

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


def read(folder, content):
    return read_yaml(write(folder, {"a.yaml": content}) / "a.yaml")


def test_only_what_reads_back_as_written_changes_type(tmp_path):
    texts = ["007", "1.10", "no", "on", "12:30", "1e3", "0x1F", "2024-01-02", "True", "NULL"]
    assert read(tmp_path, "".join(f"- {text}\n" for text in texts)).data == texts
    assert read(tmp_path, "[7, -1.5, true, false, null, ~, '7']").data == [7, -1.5, True, False, None, None, "7"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_values_and_lines_survive_any_editor(tmp_path, encoding, ending):
    document = read(tmp_path, "a:\n  - é\n  - b: |\n      x\n".replace("\n", ending).encode(encoding))
    assert document.data == {"a": ["é", {"b": "x\n"}]}
    assert [document.locate(keys).line for keys in (["a"], ["a", 1, "b"], ["a", 0, "absent"])] == [1, 3, 2]


def test_anchors_merges_and_json(tmp_path):
    assert read(tmp_path, "a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}").data["b"] == {"x": 1, "y": 3}
    assert read(tmp_path, '{\n\t"a": [1, "b"]\n}').data == {"a": [1, "b"]}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        pytest.param("a: 1\nb: [1\nc: 2", r":3: This is not valid YAML.*from line 2", id="open bracket"),
        pytest.param("a:\n\tb: 1", r":2: This is not valid YAML", id="tab"),
        pytest.param("a: 1\n---\nb: 2", r":2: This is not valid YAML", id="two documents"),
        pytest.param("a: *b", r":1: This is not valid YAML", id="unknown alias"),
        pytest.param("a: 1\nb: 2\na: 3", r":3: The key 'a' is already given on line 1", id="duplicate key"),
        pytest.param("a: 1\nb: é".encode("cp1252"), r":2: This is not UTF-8", id="code page"),
        pytest.param("a: !!python/name:os.getcwd", r"leading '!'", id="tag"),
        pytest.param("a: {{name}}", r"A key must be plain text", id="template"),
        pytest.param("<<: 1", r"merges mappings only", id="merge"),
        pytest.param(BOMB, r"more than 500,000 values", id="alias bomb"),
        pytest.param("- " * 100_000, r"nested more than 50 deep", id="deep"),
        pytest.param("[" * 100_000, r"nested more than 50 deep|nesting depth", id="deep brackets"),
        pytest.param("a: &a [*a]", r"nested more than 50 deep", id="alias of itself"),
        pytest.param("a: &a {<<: *a}", r"nested more than 50 deep", id="merge of itself"),
        pytest.param("#" * (MAX_BYTES + 1), r"larger than 4.0 MB", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, content, said):
    with pytest.raises(InputError, match=said):
        read(tmp_path, content)


def test_what_cannot_be_read_is_named(tmp_path):
    for path in (tmp_path, tmp_path / "absent.yaml"):
        with pytest.raises(InputError, match="Cannot read this file"):
            read_yaml(path)


def test_a_no_break_space_is_named(tmp_path):
    (path := tmp_path / "a.yaml").write_text("a:\xa01\nb: 2", encoding="utf-8")
    with pytest.raises(InputError) as raised:
        read_yaml(path)
    assert "no-break" in raised.value.problem.hint
