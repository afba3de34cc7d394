import re
from pathlib import Path

import pytest
import yaml

from clicklens.settings.loading import load_settings
from docs import settings_page

ROOT = Path(__file__).parent.parent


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


@pytest.mark.parametrize(
    "page",
    [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))],
    ids=lambda page: page.name,
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
