import json
import re
import shlex

import pytest
import typer
import yaml

from clicklens.cli.app import app
from clicklens.settings.loading import load_settings
from docs import settings_page
from tests.manual import BLOCK, PAGES, ROOT, blocks

CLICKLENS = typer.main.get_command(app)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def leaves(values, prefix=""):
    for name, value in values.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text("utf-8") == settings_page.page()


def test_the_page_explains_every_setting_of_the_code_at_its_default():
    rows, defaults = list(settings_page.settings()), load_settings()
    documented = {key for key, _, meaning in rows if meaning}
    for key in leaves(defaults.model_dump()):
        assert any(key == name or key.startswith(f"{name}.") for name in documented), key
    assert load_settings(assignments=[f"{key}={value}" for key, value, _ in rows]) == defaults


def test_the_classic_preset_changes_each_key_that_it_names():
    classic, defaults = load_settings(preset="classic").model_dump(), load_settings().model_dump()
    for section, values in yaml.safe_load((ROOT / "config" / "classic.yaml").read_text()).items():
        if not isinstance(values, dict):
            assert classic[section] == values != defaults[section]
            continue
        for name, value in values.items():
            assert classic[section][name] == value != defaults[section][name]


def headings(page):
    """The anchors that GitHub gives to the page's headings."""
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not anchor or anchor in headings(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page for page in PAGES if f"({page.relative_to(ROOT)})" not in readme] == [PAGES[0]]


def find_command(words):
    """The command that the first words name, and the words after those."""
    command = CLICKLENS
    while words and words[0] in getattr(command, "commands", {}):
        command, *words = command.commands[words[0]], *words[1:]
    return command, words


@each_page
def test_blocks_of_commands_settings_and_code_parse(page, tmp_path):
    for language, code in blocks(page):
        if language == "python":
            compile(code, page.name, "exec")
        elif language == "json":
            json.loads("[" + code.replace("}\n{", "},{") + "]")
        elif language == "yaml":
            (tmp_path / "settings.yaml").write_text(code)
            load_settings(config=tmp_path / "settings.yaml")
        elif language == "sh":
            for line in re.findall(r"^clicklens (.*)", code.replace("\\\n", ""), re.MULTILINE):
                command, words = find_command(shlex.split(line, comments=True))
                given = command.make_context("clicklens", words).params
                load_settings(preset=given["preset"], assignments=given["assignments"] or ())
        else:
            assert not re.search(r"^(\$ )?clicklens ", code, re.MULTILINE), "mark it as sh"


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.name != "CHANGELOG.md"], ids=lambda p: p.name
)
def test_commands_within_sentences_exist_and_have_their_options(page):
    for span in re.findall(r"`([^`]+)`", BLOCK.sub("", page.read_text("utf-8"))):
        if benchmark := re.match(r"python -m benchmarks\.(\w+)", span):
            assert (ROOT / "benchmarks" / f"{benchmark[1]}.py").exists(), span
        command, words = find_command(span.removeprefix("clicklens ").split())
        if span.startswith("clicklens ") or command is not CLICKLENS:
            known = {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
            assert {word for word in words if word.startswith("--")} <= {*known, "--help"}, span
            assert command is not CLICKLENS or words[0].startswith("--"), span
