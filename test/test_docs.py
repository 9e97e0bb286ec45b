import ast
import re

import pytest

from recording import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/*.md")]


def test_troubleshooting_quotes_real_messages():
    trees = (ast.parse(path.read_text()) for path in ROOT.glob("tea_shoot_detector/**/*.py"))
    texts = [n.value for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Constant)]
    source = "\n".join(text for text in texts if isinstance(text, str))
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/troubleshooting.md").read_text(), re.M)
    parts = [part for row in rows for quote in row.split("`")[1::2] for part in quote.split("…")]
    assert len(parts) > 30
    assert [part for part in parts if part not in source] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
