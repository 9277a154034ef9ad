"""The shape of the source, which keeps it easy to find one's way in."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = [ROOT / name for name in ("bigtwo_env", "agents/bigtwo_agents", "train/bigtwo_train", "cli/bigtwo_cli")]
MODULES = {
    ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for package in PACKAGES
    for file in package.rglob("*.py")
}


def imported_by(file):
    """Also inside functions, and for types."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


def test_no_modules_import_each_other_in_a_circle():
    imports = {name: set(imported_by(file)) & set(MODULES) for name, file in MODULES.items()}
    order = list(TopologicalSorter(imports).static_order())  # Its error names the circle.
    assert order.index("bigtwo_env.view") < order.index("bigtwo_env.game") < order.index("bigtwo_agents")


def test_no_folder_is_crowded():
    folders = [file.parent for file in MODULES.values() if file.name != "__init__.py"]
    crowded = {folder for folder in folders if folders.count(folder) > (11 if folder in PACKAGES else 16)}
    assert not crowded
