"""Write docs/settings.md from config/default.yaml: `python docs/settings_page.py`."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "settings.md"
PREFACE = """\
# Settings

<!-- Written by docs/settings_page.py from config/default.yaml. -->

Later layers win: the defaults below, `--preset classic`, the workspace's `clicklens.yaml`,
`--config FILE`, then `--set key=value`. `clicklens init` writes a `clicklens.yaml` with every
setting commented out.

```sh
clicklens run --set window_days=56 --set 'features.categories=[industry, state, employer]'
```

Values are YAML, and a dotted key stands for nested sections. An unknown key is an error that
suggests the nearest one. Files are read as YAML 1.2, so `NO` is text.

Under `columns`, name the header that holds each field. `null` looks for the usual names, and `none`
leaves the field unread.
"""


def settings() -> Iterator[tuple[str, str, str]]:
    """Each setting's dotted key, its default as written, and the comment above it."""
    sections: list[str] = []
    comment: list[str] = []
    for line in (ROOT / "config" / "default.yaml").read_text("utf-8").splitlines():
        if line.lstrip().startswith("#"):
            comment.append(line.lstrip(" #"))
            continue
        if match := re.fullmatch(r"( *)(\w+):(.*)", line):
            indent, name, value = match.groups()
            sections[len(indent) // 2 :] = [name]
            if value:
                yield ".".join(sections), value.strip(), " ".join(comment)
        comment = []


def page() -> str:
    def section(row: tuple[str, str, str]) -> str:
        return f"`{row[0].split('.')[0]}`" if "." in row[0] else "General"

    rows = sorted(settings(), key=lambda row: "." in row[0])
    lines = [PREFACE]
    for title, group in groupby(rows, section):
        lines += [f"## {title}\n", "| Setting | Default | Meaning |", "|---|---|---|"]
        for key, value, meaning in group:
            cells = (cell.replace("|", r"\|") for cell in (f"`{key}`", f"`{value}`", meaning))
            lines.append(f"| {' | '.join(cells)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
