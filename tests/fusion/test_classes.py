"""Whole tables with named classes."""

import csv

import numpy as np
import pytest
from django.core.management import CommandError

from fusion import RULES, Votes, fuse
from fusion.dawid_skene import dawid_skene
from fusion.skills import skills
from fusion.tables import TableError, read_gold, read_voters, read_votes, read_votes_and_gold
from tests.fusion.crowds import choosing, gold_for, grid, independent
from tests.fusion.test_commands import VOTES, call

pytestmark = pytest.mark.once

HEADER = "task,worker,label\n"
PETS = HEADER + "1,ann,cat\n1,bo,cat\n1,cy,dog\n2,ann,fox\n2,bo,fox\n3,cy,dog\n"


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("classes", [3, 12])
def test_every_rule_finds_the_classes(rule, classes, rng):
    truth = rng.integers(classes, size=400)
    votes = grid(choosing(truth, [0.9, 0.8, 0.7, 0.7, 0.6], classes, rng), "auto")
    fused = fuse(votes, gold_for(truth, range(150)), rule)
    assert (fused.label != truth)[150:].mean() < 0.06
    assert fused.probabilities.sum(1) == pytest.approx(1)
    assert (fused.probabilities[np.arange(150), truth[:150]] == 1).all()
    assert 0 < fused.probabilities[150:].min() < fused.probabilities[150:].max() < 1


@pytest.mark.parametrize("rule", RULES)
def test_two_named_classes_give_the_binary_result(rule, rng):
    truth = rng.random(80) < 0.4
    answers, names = independent(truth, [0.9, 0.7, 0.6], rng), np.array(["no", "yes"])
    binary = fuse(grid(answers), gold_for(truth, range(30)), rule)
    named = fuse(grid(names[answers * 1], "auto"), dict(enumerate(names[truth[:30] * 1])), rule)
    assert named.probabilities[:, 1] == pytest.approx(binary.p_positive)
    assert named.label.tolist() == names[binary.label].tolist()


@pytest.mark.parametrize("rule", RULES)
def test_the_order_of_the_classes_changes_nothing(rule, rng):
    truth = rng.integers(4, size=120)
    answers, gold = choosing(truth, [0.8, 0.6, 0.4], 4, rng), gold_for(truth, range(50))
    straight = fuse(grid(answers, [0, 1, 2, 3]), gold, rule).probabilities
    shuffled = fuse(grid(answers, [2, 0, 3, 1]), gold, rule).probabilities
    assert shuffled == pytest.approx(straight[:, [2, 0, 3, 1]], abs=1e-4)


@pytest.mark.parametrize("rule", RULES)
def test_any_small_table_gives_probabilities_that_match_its_labels(rule, rng):
    for _ in range(8):
        size, tasks, voters, used = rng.integers(1, [40, 12, 6, 5])
        votes = Votes.of(*(rng.integers(top, size=size) for top in (tasks, voters, used)), range(5))
        gold = {task: int(rng.integers(5)) for task in votes.tasks[: rng.integers(tasks + 1)]}
        fused = fuse(votes, gold, rule)
        chosen = fused.probabilities[np.arange(len(fused.label)), fused.label]
        assert (chosen == fused.probabilities.max(1)).all()
        assert fused.probabilities.sum(1) == pytest.approx(1)
        assert np.isfinite(skills(votes, gold).rates).all()


def test_repeated_votes_count_once_for_the_most_frequent_answer():
    votes = Votes.of([1] * 4 + [2] * 5, ["ann"] * 9, list("abcc" + "aabbc"), "auto")
    assert votes.per_class.tolist() == [[0, 0, 1], [0, 0, 0]]
    assert fuse(votes).probabilities[1] == pytest.approx([1 / 3] * 3)


def test_dawid_skene_finds_who_confuses_two_classes(rng):
    truth = rng.integers(3, size=3000)
    answers = choosing(truth, [0.9, 0.8, 0.7, 1], 3, rng)
    answers[3, truth == 2] = 1
    counts = dawid_skene(grid(answers, "auto")).confusion[3]
    assert counts / counts.sum(1, keepdims=True) == pytest.approx(np.eye(3)[[0, 1, 1]], abs=0.03)


def test_the_default_knows_its_error_when_voters_are_fooled_together(rng):
    truth = rng.integers(5, size=3000)
    looks_like = np.where(rng.random(3000) < 0.15, (truth + 1) % 5, truth)
    fused = fuse(grid(choosing(looks_like, [0.8] * 7, 5, rng), "auto"), gold_for(truth, range(600)))
    assert fused.calibrated
    wrong, doubt = (fused.label != truth)[600:], 1 - fused.probabilities[600:].max(1)
    assert 0.7 < wrong.mean() / doubt.mean() < 1.1


def test_a_class_with_few_controls_is_held_back_alone(rng):
    truth = np.append(np.arange(300) % 2, np.arange(600) % 3)
    fused = fuse(grid(choosing(truth, [0.9] * 7, 3, rng), "auto"), gold_for(truth, range(303)))
    assert not fused.calibrated
    assert fused.probabilities[303:, 2].max() <= 0.98 + 1e-9 < fused.probabilities[303:, 0].max()


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        (["a"], "2 to 12 classes, but there are 1"),
        (list("abcdefghijklm"), "but there are 13"),
        (["a", "b", "a"], "twice"),
        (["a", "b", None], "blank"),
        ("a,b", "or a list"),
        (["a", "c"], "label holds 'b', but the classes are 'a', 'c'"),
    ],
)
def test_impossible_classes_are_refused(classes, message):
    with pytest.raises(ValueError, match=message):
        Votes.of([1, 2], [1, 1], ["a", "b"], classes)


def test_skills_hold_the_true_rates_and_widen_without_evidence(rng):
    knows, truth = np.linspace(0.3, 0.9, 20), rng.integers(4, size=400)
    found = skills(grid(choosing(truth, knows, 4, rng), "auto"), gold_for(truth, range(80)))
    true = (knows + (1 - knows) / 4)[:, None]
    assert ((found.rates[..., 1] < true) & (true < found.rates[..., 2])).mean() > 0.88
    assert np.ptp(found.accuracy[:, 1:], axis=1).max() < 0.11
    alone = skills(grid([truth], "auto"))
    assert np.ptp(alone.accuracy[0, 1:]) > 0.7


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + PETS.replace(",", ";").replace("\n", "\r\n"),
        PETS.replace("bo,cat", "bo, Cat ").replace("bo,fox", "bo,FOX"),
        "Pets\n\n" + PETS + "3,bo,n/a\n3,ann,\nTotal,3,6\n",
        PETS.replace("2,ann", HEADER + "2,ann"),
    ],
)
def test_text_labels_read_alike_however_they_were_saved(content, saved):
    votes = read_votes(saved(content), "auto", notify=print)
    assert votes.classes == ("cat", "dog", "fox")
    assert votes.per_class.tolist() == [[2, 1, 0], [0, 0, 2], [0, 1, 0]]


@pytest.mark.parametrize(
    ("labels", "classes", "found"),
    [
        (["10", "2.0", "2", "-1"], "auto", ("-1", "2", "10")),
        (["good", "average", "unsure", "none"], "auto", ("average", "good", "none", "unsure")),
        (["Na", "K", "skip"], ["Na", "K"], ("Na", "K")),
        (["a", "A"], ["a", "A"], ("a", "A")),
    ],
)
def test_words_that_could_mean_something_else_can_be_classes(labels, classes, found, saved):
    rows = list(enumerate(labels))
    votes = saved(HEADER + "".join(f"{task},7,{label}\n" for task, label in rows))
    gold = saved("task,label\n" + "".join(f"{task},{label}\n" for task, label in rows), "gold.csv")
    assert read_votes(votes, classes, notify=print).classes == found
    assert set(read_gold(gold, classes, notify=print).values()) == set(found)


@pytest.mark.parametrize(
    ("content", "classes", "message"),
    [
        (PETS, ["cat", "dog"], "line 5: the label 'fox' is not one of 'cat', 'dog'"),
        (PETS, None, "line 2: .* --classes auto"),
        (PETS + "4,bo,cat\0\n", "auto", "line 8: .* control character"),
        (PETS + "4,bo,#REF!\n", "auto", "line 8: the label '#REF!' is no class"),
        (PETS.replace("cy,dog", 'cy,"dog').replace("bo,fox", 'bo,fox"'), "auto", "quot"),
        (HEADER + "1,a,cat\n", "auto", "there are 1: 'cat'; name the classes"),
        (HEADER + "".join(f"1,a,c{n}\n" for n in range(99)), "auto", "line 14: .* than 12 classes"),
        ((PETS + "4,bo,élan\n").encode("cp1252"), "auto", "line 8: the label is not UTF-8"),
    ],
)
def test_a_label_that_cannot_be_a_class_is_named(content, classes, message, saved):
    with pytest.raises(TableError, match=message):
        read_votes(saved(content), classes)


@pytest.mark.parametrize("slip", ["4,bo,cat.\n" * 9, "4,bo,dgo\n"])
def test_a_likely_slip_is_told_of(slip, saved):
    notices = []
    read_votes(saved(PETS * 3 + slip), "auto", notify=notices.append)
    (notice,) = notices
    assert f"{slip[5:].split()[0]!r}, with" in notice


def test_gold_may_add_a_class_but_not_speak_another_language(saved):
    with pytest.warns(UserWarning, match="nobody voted for 'elk'"):
        votes, gold = read_votes_and_gold(
            saved(PETS), saved("task,label\n1,CAT\n3,elk", "g"), "auto"
        )
    assert (votes.classes, gold) == (("cat", "dog", "elk", "fox"), {"1": "cat", "3": "elk"})
    assert votes.per_class[1].tolist() == [0, 0, 0, 2]
    with pytest.raises(TableError, match="are none of the votes'"):
        read_votes_and_gold(saved(PETS), saved("task,label\n1,0\n2,2", "g"), "auto")


def test_the_command_prints_a_column_for_each_class_and_writes_skills(saved, tmp_path):
    votes, target = saved(PETS.replace("fox", '"=fox, red"')), tmp_path / "skills.csv"
    out, _ = call(
        "fuse", votes, '--classes=dog, "=fox, red",cat', "--rule=majority", "--skills", target
    )
    assert list(csv.reader(out.splitlines())) == [
        ["task", "label", "votes", "p_dog", "p_=fox, red", "p_cat"],
        ["1", "cat", "3", "0.333333", "0.166667", "0.500000"],
        ["2", "'=fox, red", "2", "0.200000", "0.600000", "0.200000"],
        ["3", "dog", "1", "0.500000", "0.250000", "0.250000"],
    ]
    ann, _, cy = csv.DictReader(target.read_text().splitlines())
    assert float(cy["low_cat"]) < float(cy["rate_cat"]) < float(ann["rate_cat"])


def test_binary_skills_are_a_list_of_players(saved, tmp_path):
    votes = saved((VOTES + "t00,Zoë,1\n").encode("cp1252"))
    assert call("fuse", votes, "--skills", tmp_path / "s")[0] == call("fuse", votes)[0]
    assert read_voters(tmp_path / "s").specificity.argmin() == 0


def test_the_command_refuses_options_that_cannot_work(saved, tmp_path):
    votes = saved(VOTES)
    for options, message in [
        (["--skills", votes], "would overwrite"),
        (["--skills", tmp_path / "absent" / "s.csv"], "No such file"),
        (["--classes", "1"], "2 to 12 classes"),
        (["--classes", ""], "2 to 12 classes"),
    ]:
        with pytest.raises(CommandError, match=message):
            call("fuse", votes, *options)
    assert votes.read_text() == VOTES
