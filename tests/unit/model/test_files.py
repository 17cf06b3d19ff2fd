"""Files as people and their editors save them."""

import json

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading import files

DATA = {"drain": ["café"], "goal": "repair"}
YAML = "drain:\n  - café\ngoal: repair\n"


@pytest.fixture
def read(tmp_path):
    def read_content(content):
        path = tmp_path / "input"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return files.read_file(str(path))

    return read_content


@pytest.mark.parametrize("text", [YAML, json.dumps(DATA, indent="\t", ensure_ascii=False)], ids=["yaml", "json"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_encodings_and_line_ends(read, text, encoding, newline):
    assert read(text.replace("\n", newline).encode(encoding)) == DATA


@pytest.mark.parametrize(
    "text",
    [
        f"---\n# why\n{YAML}...\n",
        f"{YAML}---\n",
        "{drain: [café], goal: repair}",
        '{"drain": ["café",], "goal": "repair",}',
        "<<: [{goal: drain, drain: [café]}, {drain: [other]}]\ngoal: repair",
    ],
)
def test_other_spellings(read, text):
    assert read(text) == DATA


def test_yaml_does_not_guess_the_type_of_a_name(read):
    assert read("[010, no, 1.10, 1e3, 12:30, 'null', null]") == ["010", "no", "1.10", "1e3", "12:30", "null", None]


def test_an_anchor_gives_defaults_to_later_entries(read):
    assert read("- &host {name: a, vcpus: 8}\n- {<<: *host, name: b}")[1] == {"name": "b", "vcpus": "8"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("drain:\n\t- a\n", "line 2: is indented with a tab. Indent with spaces"),
        ("goal:\xa0repair\ndrain: a\n", "line 1: has a no-break space"),
        (f"```yaml\n{YAML}```\n", "line 1: is a Markdown fence"),
        ('{\n  // why\n  "goal": "repair"\n}', "line 2: has a comment"),
        ('// why\n{\n  "goal": "repair"\n}', "line 1: has a comment"),
        ('goal: repair\nservers: "\\w+"\n', "line 2: a backslash is special in double quotes"),
        ("goal: a\ngoal: b\n", "line 2: the key 'goal' is given twice"),
        ('{\n\t"goal": "a",\n\t"goal": "b"}', "line 3: the key 'goal' is given twice"),
        ("servers: *-db\n", "a pattern needs quotes"),
        ("[ab]: x\n", "a pattern needs quotes"),
        ("goal: a\n---\ngoal: b\n", "line 3: a second document"),
        ('{"moves": [{"source": "a"', "Correct the YAML or JSON there"),
        (YAML.encode("cp1252"), "line 2: is not UTF-8 or UTF-16 text. Save the file as UTF-8"),
        ("goal: \x1b[1mrepair", "holds control characters"),
        ("a: " + "[" * 40 + "]" * 40, "nesting is past the limit"),
        ("[" * 5000, "nesting"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25)), "aliases expand past"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_refusal_names_the_file_and_the_cause(read, tmp_path, content, message):
    with pytest.raises(InputError) as refusal:
        read(content)
    assert str(refusal.value).startswith(f"{tmp_path / 'input'}: ")
    assert message in str(refusal.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.yml: cannot be read: No such file"):
        files.read_file(str(tmp_path / "absent.yml"))


def test_json_may_be_larger_than_yaml(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_YAML_MB", 1)
    monkeypatch.setattr(files, "MAX_FILE_MB", 2)
    padding = " " * 2**20
    assert read(json.dumps(DATA) + padding) == DATA
    with pytest.raises(InputError, match="past 1 MB, a file must be JSON"):
        read(YAML + padding)
    with pytest.raises(InputError, match="past the limit of 2 MB"):
        read(json.dumps(DATA) + padding * 2)
