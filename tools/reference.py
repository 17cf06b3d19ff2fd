"""Writes docs/reference/modules and docs/reference/roles from the documentation that the modules and roles carry."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs/reference"
_GENERATED = ("modules", "roles")
_NOTICE = "<!-- `make reference` writes this page. Edit the documentation in {source} instead. -->"

Doc = dict[str, Any]


def pages() -> dict[str, str]:
    """By path within FOLDER."""
    modules = _documentation("module", [path.stem for path in ROOT.glob("plugins/modules/[a-z]*.py")])
    roles = _documentation("role", [path.name for path in (ROOT / "roles").iterdir()])
    found = {f"modules/{name}.md": _module(name, doc) for name, doc in modules.items()}
    found |= {f"roles/{name}.md": _role(name, doc) for name, doc in roles.items()}
    found["modules/README.md"] = _index("module", {name: doc["doc"] for name, doc in modules.items()})
    found["roles/README.md"] = _index("role", {name: doc["entry_points"]["main"] for name, doc in roles.items()})
    return {name: "\n\n".join(parts) + "\n" for name, parts in found.items()}


def saved_pages() -> list[Path]:
    """The files that an earlier run wrote. The other pages in FOLDER are written by hand."""
    return [page for folder in _GENERATED for page in (FOLDER / folder).glob("*.md")]


def _documentation(kind: str, names: list[str]) -> dict[str, Doc]:
    command = [str(Path(sys.executable).with_name("ansible-doc")), "--json", "--type", kind]
    command += [f"evenkeel.cloud.{name}" for name in names]
    printed = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stdout
    return {name.rpartition(".")[2]: doc for name, doc in sorted(json.loads(printed).items())}


def _index(kind: str, docs: dict[str, Doc]) -> Iterator[str]:
    yield from (f"# The {kind}s", _NOTICE.format(source=f"each {kind}"))
    yield _table((kind, "does"), [(f"[`{name}`]({name}.md)", doc["short_description"]) for name, doc in docs.items()])


def _module(name: str, found: Doc) -> Iterator[str]:
    doc = found["doc"]
    yield from (f"# evenkeel.cloud.{name}", _NOTICE.format(source=f"plugins/modules/{name}.py"))
    yield from (f"{doc['short_description']}.", _prose([*doc["description"], *doc.get("notes", ())], "\n\n"))
    yield f"It needs {', '.join(doc['requirements'])}."
    yield from ("## Options", _table(("option", "type", "default", "meaning"), list(_options(doc["options"]))))
    yield from ("## Examples", f"```yaml\n{found['examples'].strip()}\n```")
    yield from ("## Return values", _table(("key", "type", "meaning"), list(_returned(found["return"]))))


def _role(name: str, found: Doc) -> Iterator[str]:
    yield from (f"# The role evenkeel.cloud.{name}", _NOTICE.format(source=f"roles/{name}/meta"))
    for entry, doc in sorted(found["entry_points"].items(), key=lambda each: each[0] != "main"):
        yield from (f"## `{entry}`: {doc['short_description']}", _prose(doc["description"], "\n\n"))
        yield _table(("variable", "type", "default", "meaning"), list(_options(doc["options"])))


def _options(options: Doc, prefix: str = "") -> Iterator[tuple[str, ...]]:
    for name, option in options.items():
        default = f"`{json.dumps(option['default'])}`" if option.get("default") is not None else ""
        meaning, choices = _prose(option["description"]), option.get("choices", ())
        if isinstance(choices, dict):
            meaning += "".join(f" `{choice}`: {_prose(text)}" for choice, text in choices.items())
        elif choices:
            meaning += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
        yield f"`{prefix}{name}`", option.get("type", "str"), "required" if option.get("required") else default, meaning
        yield from _options(option.get("suboptions", {}), f"{prefix}{name}.")


def _returned(values: Doc, prefix: str = "") -> Iterator[tuple[str, ...]]:
    for name, value in values.items():
        yield f"`{prefix}{name}`", value["type"], _prose(value["description"])
        yield from _returned(value.get("contains", {}), f"{prefix}{name}.")


def _prose(text: str | list[str], separator: str = " ") -> str:
    """From Ansible's markup, as far as our documentation uses it."""
    joined = text if isinstance(text, str) else separator.join(text)
    linked = re.sub(r"\bM\(evenkeel\.cloud\.(\w+)\)", r"[`\1`](../modules/\1.md)", joined)
    return re.sub(r"\b(?:RV|[CEIMOV])\(([^)]*)\)", r"`\1`", linked)


def _table(heading: tuple[str, ...], rows: list[tuple[str, ...]] | list[tuple[str, str]]) -> str:
    lines = [heading, ("---",) * len(heading), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    written = pages()
    for old in saved_pages():
        old.unlink()
    for file, page in written.items():
        (FOLDER / file).write_text(page)
