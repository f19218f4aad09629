"""The installed command works away from the checkout, on the SQL that the package carries."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.imports import SAMPLES, github_issue

CHECKOUT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(uv, folder):
    run(uv, "build", "--wheel", "--out-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


def git_url(uv, folder):
    """Of a copy, so that it holds what is not committed yet."""
    ignored = shutil.ignore_patterns(".*", "__pycache__", "node_modules", "tests")
    shutil.copytree(CHECKOUT, folder, ignore=ignored)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run(
        "git",
        "-c",
        "user.name=T",
        "-c",
        "user.email=t@example.org",
        "commit",
        "-m",
        "T",
        cwd=folder,
    )
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_package_installs_imports_and_lists(package, need, empty_dsn, tmp_path):
    uv = need(shutil.which("uv"), "uv")
    need(shutil.which("git"), "git")
    target = tmp_path / "site"
    run(uv, "pip", "install", "--no-deps", "--target", target, package(uv, tmp_path / "package"))
    (tmp_path / "issues.json").write_text(json.dumps([github_issue(4), github_issue(9)]))
    # -S leaves out the .pth file that points to the checkout.
    paths = os.pathsep.join([str(target), sysconfig.get_path("purelib")])
    environment = os.environ | {"PYTHONPATH": paths, "PYWI_DSN": empty_dsn}

    def pywi(*arguments):
        return run(sys.executable, "-S", "-m", "pywi", *arguments, cwd=tmp_path, env=environment)

    pywi("install")
    for _ in range(2):
        pywi("import", "issues.json", "--into", "acme/sim")
    listed = json.loads(pywi("list", "acme", "--json"))
    assert [item["reference"] for item in listed] == ["acme/sim#9", "acme/sim#4"]
    assert (target / "bin" / "pywi").exists()

    if (real := SAMPLES / "github-rest.json").exists():
        reports = [json.loads(pywi("import", real, "--into", "real/sim", "--json")) for _ in "12"]
        assert [(r["created"], r["unchanged"]) for r in reports] == [(393, 0), (0, 393)]
        assert pywi("list", "real", "--count") == "393\n"
