"""The docs' examples work, their links lead somewhere, and they cover the public API."""

import ast
import re
import shlex
from contextlib import chdir

import click
import pandas as pd
import pytest
from click.testing import CliRunner

from forked_command import run_forked
from grouplab.cli.main import main
from support import ROOT, grouplab_cli

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [text for language, text in found if language in languages]


def commands(page, language):
    lines = (
        line.removeprefix("$ ") for text in blocks(page, language) for line in text.replace("\\\n", "").splitlines()
    )
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("grouplab ")]


def pages_with(*languages):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, *languages)], ids=lambda page: page.name
    )


@pytest.mark.slow
@pages_with("python", "console")
def test_examples_run(page, tmp_path):
    """A block that starts with a file's name is saved under it. The page's Python runs as one script."""
    for text in blocks(page, "python", "toml"):
        if named := re.match(r"# (\w+\.\w+)\n", text):
            (tmp_path / named[1]).write_text(text, "utf-8")
    (tmp_path / "page_examples.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    script = run_forked([], tmp_path, script="page_examples.py")
    assert script.returncode == 0, script.stderr
    for arguments in commands(page, "console"):
        if arguments[0] in ("label", "predict"):  # they start no workers, and here they need no time to import
            with chdir(tmp_path):
                done = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert done.exit_code == 0, done.output
        else:
            one_worker = ["-j", "1"] if arguments[0] == "run" else []  # each takes seconds to start
            done = grouplab_cli(*arguments, *one_worker, cwd=tmp_path)
            assert done.returncode == 0, done.stdout + done.stderr
        if arguments[0] == "label":  # stand in for the tutorial's reader
            answers = pd.read_csv(tmp_path / "answers.csv")
            assert f"Audit labels: {answers.diagnosis.count() // 5}." in done.stdout
            answers["diagnosis"] = (answers["worst radius"] > 17).map({True: "malignant", False: "benign"})
            answers.to_csv(tmp_path / "answers.csv", index=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_other_commands_use_real_options(page):
    for name, *arguments in commands(page, "sh") + commands(page, ""):
        main.commands[name].make_parser(click.Context(main.commands[name])).parse_args(arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], anchor


def test_the_readme_lists_every_page():
    table = PAGES[0].read_text("utf-8").partition("## Docs")[2]
    assert {ROOT / path for path in re.findall(r"\]\((.*?)\)", table)} == set(PAGES[1:])


def test_the_api_reference_covers_every_public_name():
    stub = ast.parse((ROOT / "harness/grouplab/__init__.pyi").read_text("utf-8"))
    public = {alias.asname for node in stub.body if isinstance(node, ast.ImportFrom) for alias in node.names}
    documented = set(re.findall(r"`(\w+)[`(]", (ROOT / "docs/reference/api.md").read_text("utf-8")))
    assert "run" in public
    assert not public - documented
