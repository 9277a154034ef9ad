"""Writes the API pages from public.toml, and from the signatures and docstrings in the source.

Run `python docs/api/write_pages.py` after changing either. A test checks that the pages are current.
"""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

import griffe

FOLDER = Path(__file__).parent
ROOT = FOLDER.parents[1]
PUBLIC: dict[str, dict[str, str]] = tomllib.loads((FOLDER / "public.toml").read_text(encoding="utf-8"))
WIDTH = 110
STARS = {griffe.ParameterKind.var_positional: "*", griffe.ParameterKind.var_keyword: "**"}


def pages() -> dict[Path, str]:
    loader = griffe.GriffeLoader(search_paths=[ROOT, ROOT / "agents", ROOT / "train"])
    packages = {name: loader.load(name) for name in PUBLIC}
    return {FOLDER / f"{name}.md": "\n\n".join(page(package)) + "\n" for name, package in packages.items()}


def page(package: griffe.Module) -> Iterator[str]:
    names = PUBLIC[package.path]
    yield f"# `{package.path}`"
    yield f"{description(package)} [The API](../api.md) explains the types that recur."
    yield "<!-- write_pages.py writes this page. Change the docstrings, and not this file. -->"
    for name, members in names.items():
        thing = defined(package, name)
        yield f"## `{thing.name}`"
        if call := signature(thing):
            yield f"```text\n{call}\n```"
        yield description(thing)
        if members:
            rows = (row(thing.all_members[member]) for member in members.split())
            yield "\n".join(["| member | type or result | meaning |", "|---|---|---|", *rows])


def defined(package: griffe.Module, name: str) -> griffe.Object:
    member = package.members[name]
    return member.final_target if member.is_alias else member


def signature(thing: griffe.Object) -> str:
    """Nothing for a class whose objects only the package makes."""
    if thing.is_class and not re.search(rf"`{thing.name}\(", (FOLDER.parent / "api.md").read_text(encoding="utf-8")):
        return ""
    parts = parameters(thing.all_members["__init__"] if thing.is_class else thing)
    result = "" if thing.is_class else f" -> {plain(thing.returns)}"
    line = f"{thing.name}({', '.join(parts)}){result}"
    if len(line) <= WIDTH:
        return line
    return "\n".join([f"{thing.name}(", *(f"    {part}," for part in parts), f"){result}"])


def parameters(function: griffe.Function) -> list[str]:
    parts = []
    for parameter in function.parameters:
        if parameter.kind is griffe.ParameterKind.keyword_only and "*" not in parts:
            parts.append("*")
        kind = f": {plain(parameter.annotation)}" if parameter.annotation else ""
        has_default = parameter.default is not None and parameter.kind not in STARS
        default = f" = {value_of(parameter.default, function)}" if has_default else ""
        parts += [f"{STARS.get(parameter.kind, '')}{parameter.name}{kind}{default}"] * (
            parameter.name not in ("self", "cls")
        )
    return parts


def value_of(default: object, function: griffe.Function) -> object:
    """A named constant is given by its value."""
    is_constant = isinstance(default, griffe.ExprName) and default.name.isupper()
    return defined(function.module, default.name).value if is_constant else default


def row(member: griffe.Object) -> str:
    if member.is_function:
        name, kind = f"{member.name}({', '.join(parameters(member))})", member.returns
    else:
        name, kind = member.name, member.annotation
    if kind is None:
        raise ValueError(f"{member.path} has no type")
    cells = f"`{name}`", f"`{plain(kind)}`", " ".join(description(member).split())
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def description(thing: griffe.Object) -> str:
    """Its docstring, or for an attribute the comment at the end of its line."""
    text = thing.docstring.value if thing.docstring else thing.lines[-1].partition("  # ")[2]
    if not text:
        raise ValueError(f"{thing.path} has no description")
    return text


def plain(annotation: object) -> str:
    return re.sub(r"np\.(?=ndarray)|'", "", str(annotation))


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
