"""Onefold as a user gets it: installed from a wheel or a git URL, and run far from this checkout."""

import ast
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.site import prose

CHECKOUT = Path(__file__).parents[2]
FOLDERS = ("crawler", "dedup", "indexer", "search", "store")
SCRIPT = """
import sys
from onefold import Onefold

print("started")
folder = Onefold("from-script")
folder.crawl(sys.argv[1])
print(folder.search("kettle").total, len(folder.clusters()))
"""


def run(*command, cwd=None):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GIT_"))
    }
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def source_files():
    """Each file of the source, by its place in the installed package."""
    files = {}
    for folder in (*FOLDERS, "onefold"):
        for parent, children, names in os.walk(CHECKOUT / folder):  # which leaves out the Makefile's links
            children[:] = set(children) - {"__pycache__"}
            for path in (Path(parent, name) for name in names if not name.startswith(".")):
                files[path.relative_to(CHECKOUT / "onefold" if folder == "onefold" else CHECKOUT)] = path
    return files


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """A new environment with Onefold in it. It borrows the dependencies of this one, so needs no network."""
    root = tmp_path_factory.mktemp(request.param)
    source = root / "source"
    for path in [
        *source_files().values(),
        *(CHECKOUT / n for n in ("pyproject.toml", "README.md", "LICENSE")),
    ]:
        copy = source / path.relative_to(CHECKOUT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    if request.param == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
        (requirement,) = source.glob("dist/*.whl")
    elif shutil.which("git"):
        git = (
            "git",
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "commit.gpgsign=no",
        )
        for step in (("init",), ("add", "."), ("commit", "--no-verify", "-m", "Copy")):
            run(*git, *step, cwd=source)
        requirement = f"git+{source.as_uri()}"
    else:
        pytest.skip("git is not installed")
    environment = root / "venv"
    venv.create(environment, symlinks=True)
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("platlib"))
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed")
    run(environment / "bin/python", "-m", "pip", "install", *offline, requirement, cwd=root)
    shutil.rmtree(source)
    return environment


@pytest.fixture
def seed(site):
    for path in ("/a", "/b"):
        site.page(path, f"A copper kettle. {prose('kettle')}", title="Kettle")
    return site.page("/", links=["/a", "/b"])


def test_every_file_is_installed_under_one_name(installed):
    (packages,) = installed.glob("lib/*/site-packages")
    assert [place for place in source_files() if not (packages / "onefold" / place).is_file()] == []
    assert [folder for folder in (*FOLDERS, "tests", "benchmarks") if (packages / folder).exists()] == []


def test_the_command_does_the_main_job(installed, seed):
    run(installed / "bin/onefold", "crawl", seed)
    (hit,) = json.loads(run(installed / "bin/onefold", "search", "kettle", "--json"))["hits"]
    assert (hit["title"], hit["duplicate_count"]) == ("Kettle", 1)


def test_the_api_works_from_an_unguarded_script_named_like_one_of_our_folders(installed, seed):
    Path("search.py").write_text(SCRIPT)
    assert run(installed / "bin/python", "search.py", seed) == "started\n1 1\n"


def test_every_imported_library_is_declared_and_pinned():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    for_users = (each for name in extras.keys() - {"dev", "bench", "fuzz"} for each in extras[name])
    declared = _names([*project["dependencies"], *for_users, "distributed"])  # Dask's own extra
    imported = set()
    for path in (path for path in source_files().values() if path.suffix == ".py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [a.name for a in node.names] if isinstance(node, ast.Import) else [node.module]
                imported.update(module.partition(".")[0] for module in modules)
    providers = packages_distributions()
    libraries = imported - sys.stdlib_module_names - {"onefold"}
    assert {name for name in libraries if not _names(providers.get(name, [name])) & declared} == set()

    pins = [line for line in (CHECKOUT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
    assert declared | _names(extras["dev"] + extras["bench"]) <= _names(pins)


def _names(requirements):
    return {canonicalize_name(Requirement(requirement).name) for requirement in requirements}
