"""The labelling page: in a browser from an empty start to the finished files, and its server alone."""

import json
import re
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from site_browser import NO_BROWSER, browser_tab, find_browser
from test_cli import run

from srm_nb import Pile, label_page, load_digits, load_model

DIGITS, TRUTH = (part[:800:4] for part in load_digits())
NAMES = ["<b>zero</b>", "=one", "two", "3"]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "scans").mkdir()
    for row, image in enumerate(DIGITS):
        Image.fromarray(np.uint8(255 * image)).save(folder / f"{row}.png")
    return folder


@contextmanager
def served(folder, out):
    seeded = "import secrets, sys, srm_nb.cli as c; secrets.randbits = lambda bits: 0; sys.exit(c.main())"
    command = [sys.executable, "-c", seeded, "label", folder, "--out", out, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def settled(tab):
    tab.wait_for_selector("#busy", state="hidden")


def guesses(tab):
    script = "all => all.map(tile => [+tile.dataset.row, tile.closest('section').firstChild.textContent])"
    return dict(tab.eval_on_selector_all(".tile", script))


def mend_and_confirm(tab):
    for row, guess in guesses(tab).items():
        if guess != (name := NAMES[TRUTH[row]] if row < len(TRUTH) else "No class"):
            tab.click(f".tile[data-row='{row}']")
            tab.locator("#choices button", has_text=name).click()
    tab.click("#confirm")
    settled(tab)


@pytest.mark.skipif(not find_browser(), reason=NO_BROWSER)
def test_from_an_empty_start_to_a_sorted_folder_with_a_kill_between(folder, tmp_path):
    (folder / "torn.png").write_text("no picture")
    out, before, faults = tmp_path / "job", sorted(folder.iterdir()), []
    with browser_tab() as tab:
        tab.on("pageerror", lambda error: faults.append(error))
        with served(folder, out) as url:
            tab.goto(url)
            settled(tab)
            keys = {}
            for row in guesses(tab):  # By keyboard alone: a class is typed once, and then has a key
                if (name := NAMES[TRUTH[row]]) in keys:
                    tab.keyboard.press(keys[name])
                else:
                    tab.keyboard.type(f"/{name}\n")
                    keys[name] = tab.locator("#choices button", has_text=name).locator("kbd").inner_text()
            tab.reload()
            settled(tab)
            assert all(NAMES[TRUTH[row]] == guess for row, guess in guesses(tab).items())
            tab.keyboard.press("Enter")
            settled(tab)
            tab.keyboard.press("Space")
            assert tab.is_visible("#large img") and tab.locator("b").count() == 0
            tab.frame_locator("#large iframe").get_by_alt_text("Where the evidence lies").wait_for()
            tab.keyboard.press("Escape")
            mend_and_confirm(tab)
            tab.keyboard.press("Control+z")
            settled(tab)
            assert len(pd.read_csv(out / "labels.csv")) == 20 and "torn.png" in tab.text_content("#notices")
            mend_and_confirm(tab)
        with served(folder, out) as url:
            tab.goto(url)
            settled(tab)
            assert tab.inner_text("#progress").startswith("40 of 200") and "95% interval" in tab.inner_text(
                "#estimate"
            )
            for old, new in ("two", "deux"), ("deux", "two"):
                tab.click(f"#classes .name:text-is('{old}')")
                with tab.expect_response("**/rename"):
                    tab.keyboard.type(f"{new}\n")
                settled(tab)
                assert new in set(pd.read_csv(out / "labels.csv").label)
            tab.click("#finish")
            with tab.expect_response("**/finish"):
                tab.click("#finishing .main")
            settled(tab)
            mend_and_confirm(tab)
            waiting = guesses(tab)
        with served(folder, out) as url:
            tab.set_viewport_size({"width": 390, "height": 800})
            tab.goto(url)
            settled(tab)
            assert guesses(tab) == waiting and tab.evaluate("document.documentElement.scrollWidth") <= 390
            while guesses(tab):
                mend_and_confirm(tab)
            assert "With 95% confidence" in tab.inner_text("#proof")
            tab.click("#sort")
            settled(tab)
    results, truth = pd.read_csv(out / "results.csv"), np.array(NAMES)[TRUTH]
    right, by_person = results.label.str.lstrip("'") == truth, results.labelled_by == "person"
    assert right[by_person].all() and right.mean() > 0.95 and 60 <= by_person.sum() < 200
    assert pd.read_csv(out / "counts.csv")["count"].tolist() == pytest.approx([50] * 4, abs=5)
    assert (
        len(list((out / "sorted").glob("*/*.png"))) == 200
        and "&lt;b&gt;zero" in (out / "report.html").read_text()
    )
    assert set(load_model(out / "model.npz").classes_) == set(NAMES)
    assert sorted(folder.iterdir()) == before and not faults


@pytest.mark.skipif(not find_browser(), reason=NO_BROWSER)
@pytest.mark.usefixtures("seeded_audits")
def test_a_pile_with_blanks_is_finished_and_a_slip_is_mended_alone(folder, tmp_path):
    for k in range(12):
        Image.new("L", DIGITS.shape[:0:-1], k).save(folder / f"blank {k}.png")
    (out := tmp_path / "job").mkdir()
    first = {f"{row}.png": NAMES[TRUTH[row]] for row in range(0, 200, 4)} | {"0.png": "two"}
    pd.Series(first | {"blank 0.png": ""}).to_csv(out / "labels.csv", header=["label"], index_label="file")
    faults, labels = [], lambda: pd.read_csv(out / "labels.csv", index_col="file").label.fillna("").to_dict()
    with browser_tab() as tab, closing(label_page(folder, out)) as page:
        tab.on("pageerror", lambda error: faults.append(error))
        tab.goto(page.url)
        settled(tab)
        before = labels()
        tab.click("#find")
        tab.select_option("#find-class", "two")
        tab.fill("#find-name", "0.p")
        tab.wait_for_selector("#find-count:text('1 to 4 of 4')")
        tab.click(".tile[title='0.png']")
        tab.locator("#choices button", has_text=NAMES[0]).click()
        tab.wait_for_selector("#message:has-text('Saved')")
        assert labels() == before | {"0.png": NAMES[0]}
        for button, label in ("#undo", "two"), ("#redo", NAMES[0]):
            tab.click(button)
            settled(tab)
            assert labels() == before | {"0.png": label}
        tab.click("#back")
        tab.click("#finish")
        with tab.expect_response("**/finish"):
            tab.click("#finishing .main")
        settled(tab)
        while guesses(tab) or tab.is_visible("#left-over"):
            if not guesses(tab):
                tab.click("#left-over")
                tab.keyboard.press("-")
                tab.click("#sort")
                assert "Confirm or undo" in tab.inner_text("#message") and not (out / "sorted").exists()
            mend_and_confirm(tab)
        tab.click("#sort")
        settled(tab)
        assert "With 95% confidence" in tab.inner_text("#proof") and not faults
    assert {path.name for path in out.glob("sorted/_no_class/*")} == {f"blank {k}.png" for k in range(12)}
    assert (out / "counts.csv").read_text().splitlines()[-1].startswith(",12,12,")


@pytest.mark.skipif(not find_browser(), reason=NO_BROWSER)
def test_keys_stay_and_twins_are_asked_about_and_a_phone_shows_every_class(folder, tmp_path):
    names = ["Crazing", "crack", "c", *(f"defect {k}" for k in range(12))]
    with browser_tab() as tab, closing(label_page(folder, tmp_path / "job")) as page:
        tab.goto(page.url)
        settled(tab)
        for name in [*reversed(names), "no class", "crazing"]:
            tab.keyboard.type(f"/{name}\n")
        assert "“Crazing” already" in tab.inner_text("#alike")
        tab.click("#alike .main")
        tab.wait_for_selector("section:has(h2:text-is('Crazing')) .tile >> nth=1")
        choices = tab.locator("#choices button").all_inner_texts()
        tab.click("#confirm")
        settled(tab)
        tab.evaluate("sessionStorage.clear()")
        tab.reload()
        settled(tab)
        assert tab.locator("#choices button").all_inner_texts() == choices and len(choices) == 16
        tab.set_viewport_size({"width": 390, "height": 700})
        on_top = """all => all.every(each => {
            const box = each.getBoundingClientRect();
            return each.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
        })"""
        assert tab.eval_on_selector_all("#choices button, #estimate, #confirm", on_top)


def request(page, path, given=None, **headers):
    address = urlsplit(page.url)
    with closing(HTTPConnection(address.netloc)) as connection:
        method, body = ("GET", None) if given is None else ("POST", json.dumps(given))
        headers = {"Content-Type": "application/json"} | headers
        connection.request(method, path if path.startswith("/") else address.path + path, body, headers)
        content = (response := connection.getresponse()).read()
        return response.status, json.loads(content) if content.startswith(b"{") else content


def act(page, action, **given):
    return request(page, action, given | {"version": request(page, "state")[1]["state"]["version"]})


def test_only_the_own_page_is_served_and_only_the_piles_pictures(folder, tmp_path):
    with closing(label_page(folder, tmp_path / "job")) as page:
        assert urlsplit(page.url).hostname == "127.0.0.1" and page.url in page._repr_html_()
        assert request(page, "small/0")[1].startswith(b"\x89PNG")
        assert {request(page, path)[0] for path in ("/", "/state", "/%C3%A9/state")} == {403}
        assert {
            request(page, path)[0] for path in ("small/200", "small/-1", "../job/labels.csv", "small/0.png")
        } == {404}
        assert request(page, "state", Host="elsewhere.invalid")[0] == 403
        assert request(page, "undo", {}, Origin="http://elsewhere.invalid")[0] == 403


def test_an_enlarged_picture_is_explained_without_its_own_label(folder, tmp_path):
    with closing(label_page(folder, tmp_path / "job")) as page:
        assert b"needs labels of two classes" in request(page, "why/0")[1]
        rows = list(range(0, 200, 8))
        act(page, "tell", rows=rows, labels=[NAMES[TRUTH[row]] for row in rows])
        text = request(page, f"why/{rows[1]}")[1].decode()
        shown = {int(number) for number in re.findall(r"” (\d+)\.png</figcaption>", text)}
        assert "Predicted without its own label" in text and "<b>" not in text and "Reasons for 8.png" in text
        assert len(shown) == 10 and shown <= set(range(0, 200, 8)) - {8}


def test_a_second_tab_and_a_bad_answer_change_nothing(folder, tmp_path):
    with closing(label_page(folder, tmp_path / "job")) as page:
        old = request(page, "state")[1]["state"]["version"]
        assert act(page, "tell", rows=[0, 1], labels=["a", None])[0] == 200
        assert request(page, "tell", {"rows": [0], "labels": ["b"], "version": old})[0] == 409
        for rows, labels in (
            ([2], ["a\nb"]),
            ([2, 999], ["a", "a"]),
            ([2], [7]),
            ([2], ["_undecided"]),
            ([2], [[]]),
        ):
            assert act(page, "tell", rows=rows, labels=labels)[0] == 400
        assert act(page, "finish", target=0.05)[1]["message"].startswith(
            "A model needs labels of two classes"
        )
        assert (tmp_path / "job" / "labels.csv").read_text() == "file,label\n0.png,a\n1.png,\n"


@pytest.mark.filterwarnings("default")
def test_pictures_come_and_go_and_fit_reads_the_labels(folder, tmp_path, capsys):
    rows, out = list(range(0, 200, 5)), tmp_path / "job"
    (folder / "0.png").rename(folder / "-0 =x.png")
    with closing(label_page(folder, out)) as page:
        act(page, "tell", rows=list(range(200))[::5], labels=["x"] * 20 + ["=y"] * 19 + [None])
        act(page, "finish", target=0.2)
    stored = (out / "labels.csv").read_text()
    (gone := folder / pd.read_csv(out / "labels.csv").file[1]).rename(tmp_path / "aside.png")
    Image.new("L", (16, 16), 9).save(folder / "new.png")
    with pytest.warns(UserWarning, match="missing|audit has ended"), closing(label_page(folder, out)) as page:
        state = request(page, "state")[1]["state"]
        assert (state["size"], state["labelled"], state["audit"]) == (200, len(rows) - 1, None)
    (tmp_path / "aside.png").rename(gone)
    label_page(folder, out).close()
    assert (out / "labels.csv").read_text() == stored
    code, printed, _ = run(capsys, "fit", folder, "--labels", out / "labels.csv", "--out", tmp_path / "m.npz")
    assert (
        code == 0 and "39 images" in printed and set(load_model(tmp_path / "m.npz").classes_) == {"x", "=y"}
    )


def test_clear_refusals(folder, tmp_path, capsys):
    def refusal(*arguments):
        code, _, said = run(capsys, "label", *arguments, "--no-browser")
        assert code == 1
        return said

    (empty := tmp_path / "empty").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in refusal(folder, "--out", tmp_path / "job", "--port", taken.getsockname()[1])
    assert "holds no pictures" in refusal(empty, "--out", tmp_path / "job")
    assert "must not be changed" in refusal(folder, "--out", folder / "job")
    (empty / "results.csv").write_text("mine")
    assert "not overwritten" in refusal(folder, "--out", empty)
    with pytest.raises(ValueError, match="over the limit of 100,000"):
        Pile(np.zeros((100_001, 2, 2)))


def test_no_class_is_never_learnt_and_a_slip_comes_back():
    rows = np.arange(0, 200, 2)
    labels = [None if digit == 3 else int(digit) for digit in TRUTH[rows]]
    pile = Pile(DIGITS, labels=dict(zip(rows, [2, *labels[1:]], strict=True)))
    assert pile.suspects.tolist() == [0] and not set(pile.ask(20)) & set(rows)
    pile.tell([0], [0])
    assert pile.model.classes_.tolist() == [0, 1, 2] and not len(pile.suspects)
    assert np.mean(np.equal(pile.guesses(np.flatnonzero(TRUTH == 3)), None)) > 0.9


def test_the_audit_that_finish_returns_follows_the_pile():
    pile = Pile(DIGITS, random_state=0, labels={row: TRUTH[row] for row in range(0, 200, 5)})
    audit = pile.finish(0.1)
    pile.tell(rows := pile.ask(10), TRUTH[rows])
    assert audit.checked.sum() == 50
    pile.undo()
    assert audit.checked.sum() == 40 and np.array_equal(pile.ask(10), rows)
    audit.tell(rows, TRUTH[rows])
    assert pile.checked.sum() == 50
    audit.tell([0], [3])
    pile.reopen()
    assert pile.checked.sum() == 50 and pile.labels[0] == 3
