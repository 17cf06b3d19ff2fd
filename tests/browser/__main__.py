"""Draws the picture of the report for the README: python -m tests.browser"""

import tempfile
from pathlib import Path

from tools.programs import ROOT

from .cases import example, page_of
from .devtools import Tab, started

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, started(Path(folder)) as browser:
    page = Path(folder) / "report.html"
    page.write_text(page_of(*example(), None), encoding="utf-8")
    tab = Tab(browser, page)
    first_charts = tab.evaluate("document.querySelector('#effect figure').getBoundingClientRect().bottom")
    (ROOT / "docs/guide/report.png").write_bytes(tab.screenshot(round(first_charts) + 9))
