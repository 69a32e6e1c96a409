"""The page in headless Chromium."""

import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import smtfb
import town

playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright, which the extra `test` brings")
expect = playwright.expect
expect.set_options(timeout=30_000)

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["gpu", "quic", "background-networking", "component-update", "sync"]
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    flags = ["--no-first-run", *(f"--disable-{flag}" for flag in FLAGS)]
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=CHROMIUM, args=flags) as started,
    ):
        yield started


@pytest.fixture
def visit(browser):
    """Opens a site. No script may fail, break the security policy or reach for another server."""
    faults = []

    def visit(site, **options):
        page = browser.new_page(reduced_motion="reduce", **options)
        page.on("pageerror", lambda error: faults.append(error))  # Older Playwrights refuse a built-in method.
        page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith((site.url, "data:")) or faults.append(request.url))
        page.goto(site.url)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert faults == []


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    with page.expect_response("**/api/ask"):
        page.keyboard.press("Enter")
    expect(page.locator("#answer")).to_have_attribute("aria-busy", "false")


def judge(page, wrong=None):
    for statement in page.get_by_role("radiogroup").all():
        is_wrong = statement.get_attribute("aria-label").partition(":")[0] == wrong
        statement.get_by_label("No" if is_wrong else "Yes", exact=True).check()


def test_ask_judge_and_learn(site, visit, run, millbrook, tmp_path):
    page = visit(site)
    ask(page, "Which cuisines are there in Millbrook?")
    expect(page.locator(".leaflet-marker-icon")).to_have_count(len(town.RESTAURANTS))
    expect(page.locator("path.area")).to_be_visible()
    expect(page.locator(".leaflet-tile-loaded").first).to_be_attached()
    expect(page.locator(".leaflet-control-attribution")).to_contain_text("OpenStreetMap")
    page.get_by_role("button", name="italian").click()
    expect(page.locator(".popup strong")).to_have_text(["Luigi's", "Roma"])
    page.get_by_text("amenity: restaurant").hover()
    expect(page.get_by_role("tooltip")).to_contain_text("place to eat")
    page.get_by_role("button", name="Send judgement").click()  # The form is incomplete, so this sends nothing.
    judge(page)
    page.get_by_role("button", name="Send judgement").click()
    expect(page.locator("#judged")).to_contain_text("Saved")
    page.get_by_role("group", name="Was that helpful?").get_by_text("Yes").click()
    expect(page.locator("#helpful")).to_contain_text("Saved")

    # The judge disagrees with the training data, so only the log can move the parser this way.
    question = "How many hotels are there in Millbrook?"
    ask(page, question)
    judge(page, wrong="Question Type")
    page.get_by_role("button", name="Use this").click()
    expect(page.locator("#answer-heading")).to_have_text("Answer to the new reading")
    meant = page.locator("#parse").input_value()
    judge(page)
    page.get_by_role("button", name="Send judgement").click()
    expect(page.locator("#judged")).to_contain_text("Saved")
    assert [entry["reward"] for entry in site.entries()] == [1, 1, 0, 1]

    run("learn", millbrook["parser"], "--algo", "statements", "--log", site.log, "--output", tmp_path / "learnt")

    def lead(parser):
        scores = {parse.output: parse.score for parse in smtfb.load(parser).kbest(question, 100)}
        return scores[meant] - scores[site.entries()[2]["output"]]

    assert lead(tmp_path / "learnt") > lead(millbrook["parser"])


def test_markup_stays_text(serve, visit):
    page = visit(serve())
    for question in (town.MARKUP, "Name the restaurants in Millbrook?", "Which cuisines are there in Millbrook?"):
        ask(page, question)
        page.get_by_role("button", name="Bold").click()
        expect(page.locator(".popup strong")).to_have_text(town.MARKUP)
        page.get_by_text("All tags").click()
        assert page.locator("img[src=x], b:text('Bold')").count() == 0
    page.get_by_label("Area").fill(town.MARKUP)
    ask(page, "How many hotels are there?")
    expect(page.locator("#parts")).to_contain_text(town.MARKUP)
    page.get_by_text("For experts").click()
    page.locator("#parse").fill(f"query(nwr(keyval('name','{town.MARKUP}')),qtype(count))")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#overpass-query")).to_be_attached()
    expect(page.locator("#answer-heading")).to_have_text("Answer to your parse")
    assert page.locator("img[src=x], b:text('Bold')").count() == 0
    assert page.evaluate("() => window.injected") is None


def test_an_and_whose_sides_are_both_empty_says_so(site, visit):
    page = visit(site)
    ask(page, "How many hotels are there?")
    page.get_by_text("For experts").click()
    page.locator("#parse").fill("query(nwr(keyval('amenity',and('zoo','spa'))),qtype(latlong))")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#parts")).to_have_text("Nothing found")


def test_a_judge_needs_only_the_keyboard(serve, visit):
    site = serve(questions=["How many hotels are there in Millbrook?", "Where are the parks in Millbrook?"])
    page = visit(site)
    for done in (0, 1):
        expect(page.locator("#progress")).to_have_text(f"{done} of 2 judged")
        expect(page.locator("#rows input:focus:enabled")).to_have_count(1)
        for key in ("y", "y", "y", "Enter"):
            page.keyboard.press(key)
    expect(page.locator("#progress")).to_contain_text("All 2 are judged")
    assert [(len(entry["statements"]), entry["reward"]) for entry in site.entries()] == [(3, 1), (3, 1)]


def test_on_a_phone_with_a_location_and_an_experts_parse(site, visit):
    phone = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True}
    page = visit(site, **phone, geolocation=town.INSIDE, permissions=["geolocation"])
    page.get_by_role("button", name="Use my location").tap()
    expect(page.get_by_label("Area")).to_have_value("Millbrook")
    ask(page, "Which of the restaurants is closest to me?")
    expect(page.locator("#parts button")).to_have_text("Roma")
    ask(page, "How many benches are there?")
    page.get_by_role("button", name="Next").tap()
    expect(page.locator("#range")).to_have_text("Showing 101 to 200 of 230")
    page.get_by_text("For experts").tap()
    page.locator("#parse").fill("query(")
    page.get_by_role("button", name="Save as right").tap()
    expect(page.locator("#parse-error")).to_contain_text("column 7")
    page.locator("#parse").fill(parse := "query(nwr(keyval('leisure','park')),qtype(count))")
    page.get_by_role("button", name="Save as right").tap()
    expect(page.locator("#saved")).to_contain_text("Saved")
    assert [(entry["output"], entry["reward"]) for entry in site.entries()] == [(parse, 1)]
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 320


def test_geoquery_has_no_map(serve, visit, demo_files):
    page = visit(serve(parser=demo_files / "parser", database=demo_files / "facts.db"))
    ask(page, (demo_files / "few.en").read_text().splitlines()[0])
    expect(page.locator("#parts li").first).to_have_text(re.compile(r"^[\w ,.]+$"))
    expect(page.get_by_text("Was that helpful?")).to_be_visible()
    for absent in ("#map", "#where", "#statements", "#unsaved"):
        expect(page.locator(absent)).to_be_hidden()


class OtherSite(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def other_site():
    """The address of an empty page with another origin, on this machine."""
    with ThreadingHTTPServer(("127.0.0.1", 0), OtherSite) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_another_page_cannot_post_even_with_the_id(site, browser, other_site):
    body = f'{{"id": "{site.ask("Name the hotels?")["id"]}", "helpful": true}}'
    with browser.new_page() as page:
        page.goto(other_site)
        script = """([url, body]) => Promise.allSettled([
            fetch(url, {method: "POST", body, mode: "no-cors"}),
            fetch(url, {method: "POST", body, headers: {"Content-Type": "application/json"}}),
        ]).then((results) => results[1].status)"""
        assert page.evaluate(script, [f"{site.url}api/feedback", body]) == "rejected"
    assert site.entries() == []


def test_tiles_come_from_the_given_server(serve, browser, other_site):
    site = serve(tiles=other_site + "{z}/{x}/{y}.png", tile_credit="<b>Tiles</b> & co")
    with browser.new_page() as page:
        with page.expect_response(other_site + "*/*/*.png"):
            page.goto(site.url)
        expect(page.locator(".leaflet-control-attribution")).to_contain_text("<b>Tiles</b> & co")
