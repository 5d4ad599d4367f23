"""The pages in headless Chromium. TRINE_SCREENSHOTS names a folder to keep pictures of them in."""

import json
import os
import shutil

import pytest

from tests.support import trine

webdriver = pytest.importorskip("selenium.webdriver")

HOSTILE = "</script><img src=x onerror=alert(1)>"
PROGRAM = f"""; {HOSTILE}
func "{HOSTILE}"(n: i32, x: i8) -> i32 {{
  var total: i32
  loop {{
    if eq.i32(n, 0) {{ return total }}
    total = add.i32(total, sx.i32.i8(x))
    n = sub.i32(n, 1)
  }}
}}
func other() {{ }}
run "{HOSTILE}"(2, -1)
"""
FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking"
FLAGS += " disable-component-update disable-sync"


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in [*FLAGS.split(), "window-size=1400,1000", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


def select(browser, selector):
    return browser.find_elements("css selector", selector)


def visit(browser, page):
    browser.get(page.as_uri())
    assert browser.get_log("browser") == []
    assert select(browser, "img, link, [src]") == []
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("TRINE_SCREENSHOTS"):
        browser.save_screenshot(f"{folder}/{page.stem}.png")


def test_a_click_lights_a_value_in_every_stage(browser, tmp_path):
    (tmp_path / "f.ir").write_text(PROGRAM)
    trine(
        "plant", "sign-extension", "explain", tmp_path / "f.ir", "--html", tmp_path / "stages.html"
    )
    visit(browser, tmp_path / "stages.html")
    assert [each.text for each in select(browser, ".guilty h2")] == ["selection"]
    assert "sx.i32.i8" in select(browser, "#source .lit")[0].text
    assert select(browser, "#function1 svg path.back")

    row = next(
        each
        for each in select(browser, "#function1 .listing > div")
        if "sub.i32" in each.get_attribute("textContent")
    )
    row.find_element("tag name", "span").click()
    assert "sub.i32" in select(browser, "#source .lit")[0].text
    stages = select(browser, "#function1 .stage")
    assert len(stages) >= 5
    assert all(stage.find_elements("css selector", ".lit") for stage in stages)

    buttons = select(browser, "nav button")
    assert [each.text for each in buttons] == [HOSTILE, "other"]
    buttons[1].click()
    assert [each.is_displayed() for each in select(browser, ".function")] == [False, True]


def test_the_report_shows_findings_plots_and_what_was_never_reached(browser, tmp_path):
    corpus = "--corpus", tmp_path / "corpus"
    plan = "--seed=1", "--programs=30", "--size=20", "--oracles=unicorn", "--json"
    report = json.loads(trine("plant", "byte-register", "fuzz", *plan, *corpus).stdout)
    (finding,) = report["findings"]
    trine(
        "plant", "byte-register", "triage", *corpus, "--known", finding["name"], "--note", HOSTILE
    )
    assert trine("report", *corpus, "-o", tmp_path / "report.html").returncode == 0
    visit(browser, tmp_path / "report.html")
    (bucket,) = select(browser, ".bucket")
    assert "known" in bucket.text
    bucket.click()
    assert HOSTILE in bucket.text
    assert "func main" in bucket.text
    lines = select(browser, "figure polyline")
    assert len(lines) == 3
    assert all(line.get_attribute("points").strip() for line in lines)
    assert len(select(browser, "#never-reached li")) == len(report["never_reached"])
