"""The page of `headward serve`, in headless Chromium."""

import re
import shutil
import time
from pathlib import Path

from browser import OWLS, Serve, select_tab, submit_sentence
from conftest import ROOT, copy_grammar, run_headward
from playwright.sync_api import Page, expect

pytest_plugins = ["browser"]

AMBIGUOUS = "I saw a man with a telescope."


def test_parse_open_explain_and_save(page: Page, serve: Serve) -> None:
    server = serve()
    submit_sentence(page, AMBIGUOUS)
    expect(page.locator(".graph")).to_contain_text("ARG2")
    page.locator(".tree").get_by_role("button", name="VP").first.click()
    structure = page.locator("#structure")
    expect(structure).to_contain_text("saw a man with a telescope")
    structure.get_by_text("fold all", exact=True).click()
    expect(structure.get_by_text("VFORM")).to_have_count(0)
    structure.get_by_text("unfold all").click()
    expect(structure.get_by_text("VFORM").first).to_be_visible()
    structure.locator(".tag:not(.defining)").first.click()
    expect(structure.locator(".defining.followed")).to_be_focused()

    page.get_by_label("strict").check()
    submit_sentence(page, "The dogs sleeps.")
    expect(page.locator(".clash").first).to_contain_text(re.compile(r"AGR.*plural.*\.tdl:\d+"))

    submit_sentence(page, AMBIGUOUS)
    expect(page.locator(".count")).to_have_text(re.compile(r"\d+ readings"))
    initial_count = page.locator(".readings li").count()
    expect(page.locator(".count")).to_have_text(f"{initial_count} readings")
    page.locator("li.best").get_by_label("Reject").first.click()
    expect(page.locator(".count")).to_contain_text("left")
    assert 0 < page.locator(".readings li").count() < initial_count
    page.get_by_text("Save as gold").click()
    expect(page.locator(".saved")).to_contain_text("Saved")

    server.kill()
    serve()
    select_tab(page, "Treebank")
    page.get_by_role("button", name=AMBIGUOUS).click()
    expect(page.locator(".choice")).to_contain_text("✗")
    expect(page.locator(".readings mark")).to_have_text("gold")


def test_saving_a_grammar_file_reparses_the_sentence(page: Page, serve: Serve) -> None:
    serve("-g", copy_grammar("German", Path("grammar")))
    submit_sentence(page, "der Hund schläft")
    expect(page.locator("#view")).to_contain_text("Unknown word")
    lexicon = Path("grammar/lexicon.tdl")
    entry = 'Hund := masculine-noun-lex & [ STEM < "Hund" > ].\n'
    text = lexicon.read_text("utf-8") + entry
    save_time = time.perf_counter()
    lexicon.write_text(text, "utf-8")
    page.wait_for_function("() => document.querySelector('.tree')?.textContent.includes('Hund')")
    print(f"\nFrom saving to seeing the tree: {time.perf_counter() - save_time:.2f} s")

    lexicon.write_text(text + "Katze := [ STEM.", "utf-8")
    expect(page.locator(".errors")).to_contain_text(f"lexicon.tdl:{text.count(chr(10)) + 1}")
    submit_sentence(page, "der Hund sieht die Frau")
    expect(page.locator(".tree")).to_contain_text("Frau")
    lexicon.write_text(text, "utf-8")
    expect(page.locator(".errors")).to_have_count(0)
    lexicon.write_text(text + "Katze := feminine-nuon-lex.", "utf-8")
    expect(page.get_by_text("did you mean `feminine-noun-lex`")).to_be_visible()


def test_browsing_and_markup_in_a_sentence(page: Page, serve: Serve) -> None:
    serve("-g", OWLS)
    structure = page.locator("#structure")
    submit_sentence(page, "owls saw owls near oil")
    page.get_by_text("Save as gold").click()
    expect(page.locator(".saved")).to_contain_text("Saved")
    assert run_headward("train", "headward-gold", "-g", OWLS, "-o", "model").returncode == 0

    select_tab(page, "Chart")
    page.get_by_title("near oil", exact=True).click()
    page.get_by_role("button", name="edge").first.click()
    expect(structure).to_contain_text("prep_object")
    select_tab(page, "Lexicon")
    page.get_by_label("Search").fill("barn")
    page.get_by_role("button", name="barn_owls").click()
    expect(structure).to_contain_text("_barn+owl_n_rel")
    structure.get_by_role("button", name="noun-word").first.click()
    expect(structure).to_contain_text(re.compile("Parents *word.*Entries *owls"))

    submit_sentence(page, "owls <img/src=x>")
    expect(page.locator("#view")).to_contain_text("<img/src=x>")
    expect(page.locator("img")).to_have_count(0)


def copy_tutorial_grammar() -> Path:
    return shutil.copytree(ROOT / "docs/tutorial", Path("grammar")) / "config.tdl"


def append_text(path: str, text: str) -> None:
    Path(path).write_text(Path(path).read_text("utf-8") + text + "\n", "utf-8")


def test_a_rule_is_applied_to_chosen_edges(page: Page, serve: Serve) -> None:
    serve("-g", copy_tutorial_grammar())
    submit_sentence(page, "a cats sleeps")
    select_tab(page, "Chart")
    page.get_by_title("cats", exact=True).click()
    page.get_by_text("pick as a daughter").click()
    page.get_by_title("a", exact=True).click()
    expect(page.locator(".edges")).not_to_contain_text("cats")
    page.get_by_text("pick all as a daughter").click()
    expect(page.locator("form .phrase")).to_have_count(2)
    page.get_by_label("Rule", exact=True).fill("specifier-head")
    page.keyboard.press("Enter")
    expect(page.locator(".clash")).to_contain_text(re.compile("NUM.*singular"))
    page.locator(".clash").get_by_text("lexicon.tdl:2").click()
    expect(page.locator(".source .current")).to_contain_text("a := det-word")


def test_a_reload_keeps_the_open_edge_and_shows_new_warnings(page: Page, serve: Serve) -> None:
    serve("-g", copy_tutorial_grammar())
    submit_sentence(page, "the dog sleeps")
    select_tab(page, "Chart")
    page.get_by_title("sleeps", exact=True).click()
    page.get_by_role("button", name="edge").first.click()
    title = page.locator("#structure h2")
    expect(title).to_contain_text("sleeps")
    expect(page.locator("#grammar")).not_to_contain_text("checking")
    page.evaluate(
        """() => new MutationObserver(() => (window.wasCompiling ||= !!document.querySelector(".compiling")))
            .observe(document.getElementById("grammar"), { attributes: true })"""
    )
    # The new entry adds an edge before the open one.
    append_text("grammar/lexicon.tdl", 'dog_v := transitive-word & [ STEM < "dog" >, SPR #tpyo ].')
    expect(page.locator(".warnings.added")).to_contain_text("`#tpyo` is used only once")
    expect(page.get_by_title("dog", exact=True)).to_have_text("2")
    expect(title).to_contain_text("sleeps")
    assert page.evaluate("window.wasCompiling")

    lexicon = Path("grammar/lexicon.tdl")
    lexicon.write_text(lexicon.read_text().replace('"sleeps" >,', '"sleeps" >, HEAD det,'))
    expect(page.locator("#structure")).to_contain_text("no longer has this edge")
    page.get_by_label("Close").click()
    expect(page.locator("#structure")).to_be_hidden()
    select_tab(page, "Readings")
    expect(page.locator("#view")).to_contain_text("has an error, and was left out")


def test_lists_are_paged_and_exact_words_come_first(page: Page, serve: Serve) -> None:
    serve()
    select_tab(page, "Lexicon")
    page.get_by_text("next page").click()
    expect(page.locator(".pager")).to_contain_text("101–200 of")
    for word, stem in [("he", "he"), ("mice", "mouse"), ("stopped", "stop")]:
        page.get_by_label("Search").fill(word)
        expect(page.locator(".names li small").first).to_have_text(re.compile(f"^{stem} ·"))
    select_tab(page, "Roots")
    expect(page.locator(".names li").first).to_contain_text("root_clause")


def test_the_root_the_address_and_the_figures(page: Page, serve: Serve) -> None:
    serve("-g", OWLS)
    submit_sentence(page, "owls near oil")
    expect(page.locator(".readings")).to_contain_text("root_name")
    page.get_by_label("Root").select_option("root_clause")
    expect(page.locator(".summary")).to_contain_text("has no parse")
    page.get_by_label("Root").select_option("")
    submit_sentence(page, "owls saw owls near oil")
    expect(page.locator(".graph")).to_contain_text("RSTR/H")
    page.locator(".readings").get_by_text("compare").click()
    expect(page.locator(".tree")).to_have_count(2)
    expect(page.locator(".graph text.different").first).to_have_text("ARG1/EQ")
    select_tab(page, "Rules")
    expect(page.locator(".names")).to_be_visible()
    page.go_back()
    page.reload()
    expect(page.locator(".tree")).to_have_count(2)
    page.go_back()
    expect(page.locator(".tree")).to_have_count(1)
    page.go_forward()
    expect(page.locator(".tree")).to_have_count(2)

    tree = page.locator(".tree").first
    measure_width = "svg => svg.getBoundingClientRect().width"
    width = tree.locator("svg").evaluate(measure_width)
    tree.get_by_label("Zoom in").click()
    assert tree.locator("svg").evaluate(measure_width) > 1.2 * width
    tree.get_by_role("button", name="VP").first.click()
    for figure, name, expected in [
        (tree, "SVG", "<svg"),
        (tree, "LaTeX", "\\begin{forest}"),
        (page.locator(".graph").first, "LaTeX", "RSTR/H"),
        (page.locator("#structure"), "LaTeX", "\\avm"),
        (page.locator("#structure"), "SVG", "HOOK"),
    ]:
        with page.expect_download() as download:
            figure.get_by_text(name, exact=True).click()
        assert expected in download.value.path().read_text("utf-8")


def test_the_corpus_is_searched(page: Page, serve: Serve) -> None:
    Path("corpus.txt").write_text("owls hoot\nowls saw oil\noil saw owls\n")
    serve("-g", OWLS, "--corpus", "corpus.txt")
    select_tab(page, "Search")
    page.get_by_label("Query").fill('[ ARG1.WORD "owls" ]')
    page.get_by_label("Group by").fill("NAME")
    page.keyboard.press("Enter")
    expect(page.locator(".summary")).to_have_text("count 2, in 2 of 3 sentences")
    expect(page.locator(".groups tr")).to_have_text(["NAMEcount", "_hoot_v1", "_see_v1"])
    page.locator(".concordance").get_by_role("button", name="saw").click()
    expect(page.locator(".tree")).to_contain_text("oil")
