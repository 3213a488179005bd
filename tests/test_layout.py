"""The rules of the layout that no linter holds."""

import ast
import os
from pathlib import Path

from onefold.store.records import Page

ROOT = Path(__file__).parents[1]
TOPS = ("crawler", "dedup", "indexer", "onefold", "search", "store")


def folders():
    for top in TOPS:
        for parent, _, names in os.walk(ROOT / top):  # which leaves out the Makefile's links
            if modules := [Path(parent, name) for name in names if name.endswith(".py")]:
                yield Path(parent), modules


def test_no_folder_holds_more_than_14_modules():
    assert {str(folder): len(modules) for folder, modules in folders() if len(modules) > 14} == {}


def test_only_the_transitions_change_a_page():
    def changes_a_page(node):
        is_assigned = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        return (
            is_assigned and node.attr in Page.__struct_fields__ and ast.unparse(node.value).endswith("page")
        )

    modules = (module for _, modules in folders() for module in modules)
    changing = {
        each.name for each in modules if any(map(changes_a_page, ast.walk(ast.parse(each.read_bytes()))))
    }
    assert changing == {"transitions.py"}
