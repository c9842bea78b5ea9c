"""A labelling job loses no answer and shows nothing stale, whatever is done to it."""

import csv
import gc
import io
import json
import shutil
import time
import warnings
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from hypothesis.stateful import run_state_machine_as_test as run_machine
from PIL import Image
from test_page import act, request

from srm_nb import Pile, label_page, load_digits, load_model
from srm_nb.app import _job
from srm_nb.app._job import Job
from srm_nb.app._report import error_in_words
from srm_nb.app._server import Screen, reply
from srm_nb.io._writing import write_whole

DIGITS, TRUTH = (part[:600:3] for part in load_digits())
CLASSES = ["zero", "=one", "é, 2"]
pytestmark = [pytest.mark.usefixtures("seeded_audits"), pytest.mark.filterwarnings("ignore::UserWarning")]


SEEN = Counter()


def png(number):
    Image.fromarray(np.uint8(255 * DIGITS[number])).save(content := io.BytesIO(), "png")
    return content.getvalue()


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [{title: cell.removeprefix("'") or None for title, cell in row.items()} for row in rows]


def refuse(constant):
    raise AssertionError(f"{constant} is no JSON")


class Person(RuleBasedStateMachine):
    """Keeps, beside the job, what was said of each digit, and every state that undo and redo can reach."""

    def __init__(self):
        super().__init__()
        self.scratch = Path(mkdtemp())
        self.folder, self.out = self.scratch / "scans", self.scratch / "job"
        self.folder.mkdir()
        self.files, self.notes, self.past, self.future, self.said = {}, {}, [], [], {}
        self.unused = np.random.default_rng(0).permutation(200).tolist()
        for k in range(40):
            self.put(f"{k}.png", self.unused.pop())

    def teardown(self):
        shutil.rmtree(self.scratch)

    def put(self, name, number):
        (self.folder / name).write_bytes(png(number))
        self.files[name] = number

    def send(self, action=None, **given):
        text, status = reply(self.screen, action, given | {"version": action and self.state["version"]})
        self.state = json.loads(text, parse_constant=refuse)["state"]
        assert status == 200, json.loads(text)["message"]
        SEEN[action] += 1

    def become(self, said):
        self.past.append(self.said)
        self.said, self.future = said, []

    def tell(self, tiles, labels):
        self.send("tell", rows=[tile["row"] for tile in tiles], labels=labels)
        self.become(
            self.said | {self.files[t["name"]]: label for t, label in zip(tiles, labels, strict=True)}
        )

    def labelled(self):
        return sorted(name for name, number in self.files.items() if number in self.said)

    def classes(self):
        return sorted({self.said[self.files[name]] for name in self.labelled()} - {None})

    @initialize()
    def start(self):
        self.restart()
        self.answer(12, None)

    @rule()
    def restart(self):
        self.screen = Screen(Job(self.folder, self.out), [])
        self.send()

    @precondition(lambda self: self.state["batch"])
    @rule(count=st.integers(1, 12), slip=st.sampled_from([None, *CLASSES]))
    def answer(self, count, slip):
        tiles = self.state["batch"][:count]
        self.tell(tiles, [slip, *(CLASSES[TRUTH[self.files[tile["name"]]]] for tile in tiles[1:])])

    @precondition(labelled)
    @rule(which=st.integers(0, 99), label=st.sampled_from([None, "new", *CLASSES]))
    def correct(self, which, label):
        name = self.labelled()[which % len(self.labelled())]
        self.tell(
            [tile for tile in self.screen.found(name, None, 0)["tiles"] if tile["name"] == name], [label]
        )

    @precondition(lambda self: self.classes() and not self.state["audit"])
    @rule(which=st.integers(0, 9), new=st.sampled_from(["other", *CLASSES]))
    def rename_or_merge(self, which, new):
        self.send("rename", old=(old := self.classes()[which % len(self.classes())]), new=new)
        self.become({number: new if label == old else label for number, label in self.said.items()})

    @precondition(lambda self: self.past)
    @rule()
    def undo(self):
        self.send("undo")
        self.future.append(self.said)
        self.said = self.past.pop()

    @precondition(lambda self: self.future)
    @rule()
    def redo(self):
        self.send("redo")
        self.past.append(self.said)
        self.said = self.future.pop()

    @precondition(lambda self: len(self.classes()) > 1 and not self.state["audit"])
    @rule(sort=st.booleans())
    def finish(self, sort):
        self.send("finish", target=0.3)
        self.become(self.said)
        if sort:
            self.sort()

    @precondition(lambda self: self.state["audit"])
    @rule()
    def reopen(self):
        self.send("reopen")
        self.become(self.said)

    @precondition(lambda self: self.state["audit"])
    @rule()
    def sort(self):
        self.send("sort")
        assert (self.out / "sorted").is_dir()

    @rule(which=st.integers(0, 99), label=st.sampled_from([None, "typed", "gone"]), stopped=st.booleans())
    def edit_by_hand(self, which, label, stopped):
        """Changes, adds or deletes the rows of one digit, and writes a note."""
        number = self.files[name := sorted(self.files)[which % len(self.files)]]
        said = (
            {k: v for k, v in self.said.items() if k != number}
            if label == "gone"
            else self.said | {number: label}
        )
        if label != "gone":
            self.notes[name] = f"note; {which}"
        rows = [[name, said[k], self.notes.get(name)] for name, k in self.files.items() if k in said]
        with (self.out / "labels.csv").open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=";").writerows([["file", "label", "remark"], *rows])
        if said != self.said:
            self.become(said)
        self.restart() if stopped else self.send()

    @rule(
        change=st.sampled_from(["add", "copy", "remove", "replace", "rename"]),
        which=st.integers(0, 99),
        stopped=st.booleans(),
    )
    def change_pictures(self, change, which, stopped):
        name, before = sorted(self.files)[which % len(self.files)], self.state["audit"]
        number = self.files[name] if change in ("copy", "rename") else self.unused[-1]
        if change in ("remove", "rename"):
            (self.folder / name).unlink()
            del self.files[name]
        if change != "remove":
            self.put(name if change == "replace" else f"new {len(self.unused)}.png", number)
        self.unused.pop()
        self.restart() if stopped else self.send()
        assert bool(self.state["audit"]) == bool(before and change == "rename")

    @invariant()
    def every_answer_is_in_the_file_and_on_the_page(self):
        expected = {name: self.said[self.files[name]] for name in self.labelled()}
        rows = rows_of(self.out / "labels.csv")
        assert {row["file"]: row["label"] for row in rows} == expected
        assert all(row.get("remark") == self.notes.get(row["file"]) for row in rows)
        assert +Counter({each["name"]: each["count"] for each in self.state["classes"]}) == Counter(
            expected.values()
        )
        assert (self.state["can_undo"], self.state["can_redo"]) == (bool(self.past), bool(self.future))

    @invariant()
    def the_outputs_agree(self):
        there = {path.name for path in self.out.iterdir()} - {"state.json", "labels.csv", "earlier"}
        if not (audit := self.state["audit"]):
            assert not there
            return
        results = rows_of(self.out / "results.csv")
        assert sorted(row["file"] for row in results) == sorted(self.files)
        by_person = {row["file"]: row["label"] for row in results if row["labelled_by"] == "person"}
        assert by_person == {row["file"]: row["label"] for row in rows_of(self.out / "labels.csv")}
        counts = Counter({row["class"]: int(row["count"]) for row in rows_of(self.out / "counts.csv")})
        assert +counts == Counter(row["label"] for row in results)
        assert (self.out / "proof.txt").read_text() == audit["words"] + "\n"
        assert audit["left_over"] == sum(row["accepted"] == "no" for row in results)
        if self.state["estimate"]:
            assert load_model(self.out / "model.npz").error_estimate_ == self.state["estimate"][0]
        if "sorted" in there:
            SEEN["sorted"] += 1
            places = {path.name: path.parent.name for path in self.out.glob("sorted/*/*")}
            assert places == {
                row["file"]: (row["label"] or "_no_class") if row["accepted"] == "yes" else "_undecided"
                for row in results
            }
            assert all(
                path.read_bytes() == png(self.files[path.name]) for path in self.out.glob("sorted/*/*")
            )


def test_no_answer_is_lost_and_the_outputs_agree(monkeypatch):
    monkeypatch.setattr("srm_nb.app._job.report", lambda *arguments: "")  # Its figures take seconds
    run_machine(Person, settings=settings(max_examples=12, stateful_step_count=25, phases=[Phase.generate]))
    assert {"tell", "rename", "undo", "redo", "finish", "reopen", "sorted"} <= set(SEEN)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "scans").mkdir()
    for number in range(0, 200, 2):
        (folder / f"{number // 2}.png").write_bytes(png(number))
    return folder


def begun(folder, out):
    job = Job(folder, out)
    job.pile.tell(range(0, 100, 4), [CLASSES[digit] for digit in TRUTH[::8]])
    return job


def test_labels_and_proof_do_not_pass_to_other_pictures_of_the_same_names(folder, tmp_path):
    (job := begun(folder, out := tmp_path / "job")).finish(0.2)
    job.save()
    page = (out / "report.html").read_text()
    assert error_in_words(*job.pile.estimate) in page
    shutil.copytree(folder, tmp_path / "kept")
    for number in range(1, 200, 2):
        (folder / f"{99 - number // 2}.png").write_bytes(png(number))
    with pytest.warns(UserWarning, match="replaced"):
        other = Job(folder, out).pile
    assert other.audit is None and not other.checked.any() and not (out / "proof.txt").exists()
    assert (out / "earlier" / "1" / "report.html").read_text() == page
    assert Job(tmp_path / "kept", out).pile.checked.sum() == 25


def test_each_finish_is_another_try_also_after_undo_and_a_restart(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("srm_nb.app._job.report", lambda *arguments: "")
    job, risks = begun(folder, tmp_path / "job"), []
    for go_back in "undo", "reopen", "undo":
        job.finish(0.2)
        risks.append(job.pile.audit.draws.risk)
        getattr(job.pile, go_back)()
        job.save()
        job = Job(folder, tmp_path / "job")
    assert risks == sorted(set(risks), reverse=True) and sum(risks) < 0.05


def test_sorting_gives_a_file_for_each_row_and_leaves_no_half_copy(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("srm_nb.app._job.report", lambda *arguments: "")
    (folder / "more").mkdir()
    shutil.copy(folder / "0.png", folder / "more" / "0.png")
    (job := begun(folder, out := tmp_path / "job")).finish(0.2)
    job.save()
    (job.sort() / "mine.txt").write_text("kept")
    (folder / "77.png").write_bytes(png(1))
    with pytest.raises(ValueError, match=r"77\.png: has changed"):
        job.sort()
    assert len(list(out.rglob("*.png"))) == 101 and len(list(out.glob("sorted/zero/0*.png"))) == 2
    (out / "results.csv").write_text("my own notes")
    job.pile.tell([0], ["=one"])
    job.save()
    assert (out / "earlier/1/sorted/mine.txt").exists() and not (out / "sorted").exists()
    assert (out / "earlier/1/results.csv").read_text() == "my own notes"


def test_a_file_of_labels_that_cannot_be_read_is_not_overwritten(folder, tmp_path):
    with closing(label_page(folder, out := tmp_path / "job")) as page:
        act(page, "tell", rows=[0], labels=["a"])
        (out / "labels.csv").write_bytes(content := "file,label\n0.png,é\n".encode("cp1252"))
        status, answer = act(page, "tell", rows=[1], labels=["b"])
        assert status == 400 and "CSV UTF-8" in answer["message"]
        assert (out / "labels.csv").read_bytes() == content


def test_a_guess_does_not_overwrite_what_was_typed_into_the_file(folder, tmp_path):
    with closing(label_page(folder, out := tmp_path / "job")) as page:
        version = request(page, "state")[1]["state"]["version"]
        (out / "labels.csv").write_text("file,label\n0.png,typed\n")
        assert request(page, "tell", {"rows": [0], "labels": ["guess"], "version": version})[0] == 409
        assert (out / "labels.csv").read_text() == "file,label\n0.png,typed\n"


def test_one_page_serves_a_job_and_through_any_local_port(folder, tmp_path):
    url = label_page(folder, out := tmp_path / "job").url
    gc.collect()
    with closing(label_page(folder, out)) as page:
        assert page.url == url
        assert request(page, "state", Host="localhost:9", Origin="http://localhost:9")[0] == 200
        assert request(page, "undo", {}, Host="localhost:9", Origin="http://localhost:8")[0] == 403
        assert act(page, "tell", rows=[0], labels=["No class"])[0] == 400
    with closing(label_page(folder, out)) as page:
        assert page.url != url


def test_copies_of_a_picture_of_no_class_have_none_everywhere():
    pile = Pile(np.concatenate([DIGITS, np.tile(np.eye(16), (30, 1, 1))]), random_state=0)
    pile.tell([*range(0, 200, 5), 200], [*TRUTH[::5], None])
    before = pile.guesses(range(200, 230)), pile.labels[200:]
    audit = pile.finish(0.1)
    assert all(labels.tolist() == [None] * 30 for labels in (*before, pile.labels[200:], audit.labels[200:]))
    assert audit.checked[200:].all() and audit.class_counts["low"].iloc[-1] >= 30


@pytest.mark.parametrize("kind", ["on paper", "in colour", "of mixed sizes"])
def test_a_pile_learns_from_any_kind_of_picture(kind):
    pictures = [
        np.uint8(240 - 200 * np.pad(digit, (6, 6 + row % 3 * (kind == "of mixed sizes"))))
        for row, digit in enumerate(DIGITS)
    ]
    if kind == "in colour":
        pictures = [np.uint8(picture[..., None] * [1, 0.9, 0.7]) for picture in pictures]
    pile = Pile(pictures, random_state=0)
    for _ in range(3):
        pile.tell(rows := pile.ask(8), TRUTH[rows])
    others = np.flatnonzero(~pile.checked)
    assert np.mean(pile.guesses(others) == TRUTH[others]) > 0.9


def test_a_pile_has_one_model(monkeypatch):
    monkeypatch.setattr("srm_nb.engine._budget.BUDGET.pool", 80)  # So that some lie outside the sample
    pile = Pile(DIGITS, random_state=0, labels={row: TRUTH[row] for row in range(0, 200, 9)})
    for _ in "before the audit", "in it":
        with warnings.catch_warnings(action="ignore"):
            assert np.array_equal(pile.model.predict(DIGITS)[~pile.checked], pile.labels[~pile.checked])
        assert pile.estimate == (pile.model.error_estimate_, pile.model.error_interval_)
        assert pile.history.iloc[-1].tolist() == [pile.estimate.error, *pile.estimate.interval]
        assert np.array_equal(pile.guesses(range(200)), pile.labels)
        pile.finish(0.1)


def test_cells_keep_their_labels_only_with_their_sheet_and_grid(tmp_path):
    def sheet(first):
        cells = np.pad(
            np.kron(255 - 255 * DIGITS[first::16][:12], np.ones((3, 3))),
            ((0, 0), (8, 8), (8, 8)),
            constant_values=255,
        )
        cells = np.pad(cells, ((0, 0), (1, 1), (1, 1)))
        page = np.pad(np.vstack([np.hstack(row) for row in np.split(cells, 3)]), 30, constant_values=255)
        Image.fromarray(np.uint8(page)).save(tmp_path / "scans" / "page.png")

    (tmp_path / "scans").mkdir()
    sheet(0)
    job = Job(tmp_path / "scans", tmp_path / "job", grid=(3, 4))
    job.pile.tell([0, 11], ["a", "b"])
    job.save()
    assert Job(tmp_path / "scans", tmp_path / "job", grid=(3, 4)).pile.checked.sum() == 2
    sheet(1)
    assert not Job(tmp_path / "scans", tmp_path / "job", grid=(3, 4)).pile.checked.any()


def test_a_job_alone_names_no_network_to_load(folder, tmp_path):
    begun(folder, out := tmp_path / "job").save()
    state = json.loads((out / "state.json").read_text())
    (out / "state.json").write_text(json.dumps(state | {"features": "someone/net"}))
    with pytest.raises(ValueError, match=r"someone/net\. Give it again with --features"):
        Job(folder, out)


def test_an_action_writes_the_state_once_and_with_the_draws_that_it_shows(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("srm_nb.app._job.report", lambda *arguments: "")
    screen, written = Screen(begun(folder, out := tmp_path / "job"), []), []
    monkeypatch.setattr(
        _job, "write_whole", lambda *given: (written.append(given[0].name), write_whole(*given))
    )
    text, _ = reply(screen, "finish", {"target": 0.2, "version": screen.version})
    shown = [tile["row"] for tile in json.loads(text)["state"]["batch"]]
    assert written.count("state.json") == 1
    assert len(shown) == 20 and Job(folder, out).pile.audit.pending.tolist() == shown


@pytest.mark.parametrize("in_audit", [False, True])
def test_a_kill_before_the_state_is_written_loses_no_answer(folder, tmp_path, monkeypatch, in_audit):
    monkeypatch.setattr("srm_nb.app._job.report", lambda *arguments: "")
    job = begun(folder, out := tmp_path / "job")
    if in_audit:
        job.finish(0.2)
    rows = job.pile.ask(3)
    job.save()
    state = (out / "state.json").read_bytes()
    job.pile.tell(rows, ["new", None, "zero"])
    job.save()
    (out / "state.json").write_bytes(state)
    again = Job(folder, out).pile
    assert again.checked.sum() == 28 and again.guesses(rows).tolist() == ["new", None, "zero"]
    assert str(again.audit) == str(job.pile.audit)


def test_a_page_closes_though_its_server_wakes_early(folder, tmp_path, monkeypatch):
    from waitress.trigger import trigger

    def twice(self, pull=trigger._physical_pull):  # As when the end of a request wakes it first
        pull(self)
        time.sleep(0.1)
        pull(self)

    page = label_page(folder, out := tmp_path / "job")
    monkeypatch.setattr(trigger, "_physical_pull", twice)
    page.close()
    with closing(label_page(folder, out)) as again:
        assert again.url != page.url
