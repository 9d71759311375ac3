"""Treebanking on the page of `headward serve`, in headless Chromium."""

import json
import re
import shutil
from pathlib import Path

from browser import OWLS, Serve, select_tab, submit_sentence
from conftest import run_headward
from delphin import itsdb
from playwright.sync_api import Browser, Page, Route, expect

pytest_plugins = ["browser"]

AMBIGUOUS = "owls saw owls near owls near oil"


def create_profile(*sentences: str) -> None:
    assert (
        run_headward("parse", "-g", OWLS, "--profile", "headward-gold", *sentences).returncode == 0
    )


def open_item(page: Page, sentence: str, index: int = 0) -> None:
    select_tab(page, "Treebank")
    page.locator(".items").get_by_role("button", name=sentence).nth(index).click()
    expect(page.locator(".item")).to_be_visible()


def test_a_corpus_is_judged_from_the_keyboard(page: Page, serve: Serve) -> None:
    create_profile(AMBIGUOUS, "hoot owls", "owls hoot")
    serve("-g", OWLS)
    open_item(page, AMBIGUOUS)
    expect(page.locator(".count")).to_have_text("5 readings")
    page.get_by_label("Comment").fill("a @ sign")
    page.keyboard.press("Escape")
    expect(page.get_by_label("Reject").first).to_be_enabled()
    page.keyboard.press("x")
    expect(page.locator(".count")).to_contain_text("left")
    page.keyboard.press("j")
    page.keyboard.press("s")
    expect(page.locator(".item")).to_have_text("Item 1 · gold")
    expect(page.locator(".readings li").nth(1)).to_contain_text("gold")
    page.keyboard.press("n")
    expect(page.locator("#view")).to_contain_text("has no parse")
    page.keyboard.press("r")
    expect(page.locator(".item")).to_have_text("Item 2 · none is right")
    select_tab(page, "Treebank")
    expect(page.locator(".items")).to_contain_text("a @ sign")
    page.get_by_role("button", name="unjudged").click()
    expect(page.locator(".items tr")).to_have_text(["3to doowls hoot"])

    report = json.loads(
        run_headward("update", "headward-gold", "-g", OWLS, "-o", "new", "--json").stdout
    )
    assert (report["resolved"], report["changed"], report["unannotated"]) == (1, 0, 2)
    columns = ["d-state", "d-type", "d-key", "d-start", "d-end"]
    saved, updated = (
        [tuple(row) for row in itsdb.TestSuite(name)["decision"].select(*columns)]
        for name in ["headward-gold", "new"]
    )
    assert saved == updated and saved[0][:2] == (2, 3)
    for name in ["headward-gold", "new"]:
        assert run_headward("train", name, "-g", OWLS, "-o", "model").returncode == 0
        assert run_headward("eval", name, "-g", OWLS, "-m", "model").returncode == 0


def test_unsaved_decisions_survive(page: Page, serve: Serve) -> None:
    create_profile(AMBIGUOUS, "owls hoot")
    serve("-g", OWLS)
    open_item(page, AMBIGUOUS)
    # The second click comes after the list has been replaced.
    page.get_by_label("Reject").first.hover()
    page.mouse.down()
    page.mouse.up()
    expect(page.locator(".choice")).to_have_count(1)
    page.get_by_label("Reject").first.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_label("Comment").fill("unsure")
    for action in [
        lambda: page.get_by_label("Sentence").press("Enter"),
        lambda: page.get_by_label("strict").check(),
        page.reload,
        lambda: [open_item(page, "owls hoot"), open_item(page, AMBIGUOUS)],
    ]:
        with page.expect_response("**/api/discriminants"):
            action()
        expect(page.locator(".choice")).to_have_count(1)
        expect(page.get_by_label("Comment")).to_have_value("unsure")
    page.get_by_text("Save for later").click()
    expect(page.locator(".saved")).to_contain_text("Saved")
    expect(page.locator(".item")).to_have_text("Item 1 · to do")
    page.get_by_text("undo", exact=True).click()
    page.reload()
    expect(page.locator(".count")).to_have_text("5 readings")


def test_no_verdict_reaches_an_unseen_sentence(page: Page, serve: Serve) -> None:
    serve("-g", OWLS)
    submit_sentence(page, AMBIGUOUS)
    expect(page.get_by_label("Accept").first).to_be_enabled()
    held_requests: list[Route] = []
    page.route("**/api/parse", lambda route: held_requests.append(route))
    with page.expect_request("**/api/parse"):
        page.get_by_label("Accept").first.click()
    expect(page.get_by_text("Save as gold")).to_be_disabled()
    expect(page.get_by_label("Accept").first).to_be_disabled()
    with page.expect_request("**/api/parse"):
        submit_sentence(page, "owls hoot")
    page.keyboard.press("Escape")
    page.keyboard.press("r")
    expect(page.get_by_role("button", name="None is right")).to_have_count(0)
    assert not Path("headward-gold").exists()


def test_a_failed_save_is_shown_after_the_view_has_changed(page: Page, serve: Serve) -> None:
    serve("-g", OWLS)
    submit_sentence(page, "owls hoot")
    held_requests: list[Route] = []
    page.route("**/api/save", lambda route: held_requests.append(route))
    page.get_by_text("Save as gold").click()
    submit_sentence(page, AMBIGUOUS)
    expect(page.locator(".count")).to_have_text("5 readings")
    Path("headward-gold").write_text("not a directory")
    held_requests[0].continue_()
    expect(page.locator("#save-errors")).to_contain_text(re.compile("owls hoot.*headward-gold"))


def test_gold_is_shown_when_the_grammar_no_longer_gives_it(page: Page, serve: Serve) -> None:
    grammar = shutil.copytree(OWLS.parent, Path("grammar")) / "owls.tdl"
    serve("-g", "grammar/config.tdl")
    submit_sentence(page, "owls hoot")
    page.get_by_text("Save as gold").click()
    expect(page.locator(".item")).to_have_text("Item 1 · gold")
    grammar.write_text(grammar.read_text("utf-8").replace('"hoot"', '"howl"'), "utf-8")
    expect(page.locator(".missing-gold")).to_contain_text("no longer gives")
    expect(page.locator(".tree")).to_contain_text(re.compile("stored gold.*bare_noun", re.DOTALL))
    expect(page.locator(".graph")).to_contain_text("_hoot_v")


def test_duplicate_sentences_and_a_stale_tab(page: Page, serve: Serve, browser: Browser) -> None:
    create_profile(AMBIGUOUS, AMBIGUOUS)
    serve("-g", OWLS)
    open_item(page, AMBIGUOUS, 1)
    expect(page.locator(".item")).to_contain_text("Item 2 · to do")
    stale_page = browser.new_page()
    stale_page.goto(page.url)
    expect(stale_page.locator(".item")).to_contain_text("Item 2 · to do")

    page.get_by_text("Save as gold").click()
    expect(page.locator(".item")).to_contain_text("Item 2 · gold")
    stale_page.get_by_role("button", name="None is right").click()
    expect(stale_page.get_by_role("alert")).to_contain_text("item 2 has been changed")
    stale_page.close()
    select_tab(page, "Treebank")
    expect(page.locator(".items tr")).to_contain_text(["1to do", "2gold"])
