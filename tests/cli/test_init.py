import re

from clicklens.settings.loading import load_settings


def test_init_writes_the_defaults_commented_out_and_keeps_later_edits(clicklens, tmp_path):
    clicklens("init")
    path = tmp_path / "workspace" / "clicklens.yaml"
    assert (path.parent / "logs").is_dir()
    assert load_settings(path, preset="classic") == load_settings(preset="classic")

    uncommented = re.sub(r"(?m)^# ", "", path.read_text())
    path.write_text(uncommented.replace("window_days: 28", "window_days: 7"))
    assert "Kept" in clicklens("init").stdout
    assert load_settings(path) == load_settings(assignments=["window_days=7"])
