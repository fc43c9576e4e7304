import numpy as np
import pytest
import toys

from byroad import ByroadError
from byroad.evaluation.comparing.splits import plan_folds
from byroad.models.columns.schema import Schema, Target
from byroad.models.gathering import gather_training

SPLITS = ["kfold", "single", "blocks", "time"]
DAYS = np.random.default_rng(1).integers(0, 700, 400).astype(float)


@pytest.fixture(scope="module")
def training():
    """A quarter of the homes sell twice, at coordinates that differ."""
    network, homes = toys.town(400)
    return gather_training(network, homes, homes["price"], np.arange(400) % 320)


@pytest.mark.parametrize("split", ["kfold", "single", "blocks"])
def test_no_group_is_on_both_sides(training, split):
    for fold in plan_folds(training, split, days=DAYS).folds:
        for learned, scored in ((fold.train, fold.test), (fold.inner, fold.validation)):
            assert len(learned) > len(scored) > 0
            assert not set(training.groups[learned]) & set(training.groups[scored])
        assert {*fold.inner, *fold.validation} <= set(fold.train)


@pytest.mark.parametrize("split", ["kfold", "single", "blocks"])
def test_the_seed_alone_decides_the_folds(training, split):
    one, same, other = (plan_folds(training, split, seed=seed).tested.tolist() for seed in (1, 1, 2))
    assert one == same != other


def test_small_data_is_repeated_with_new_folds_that_test_each_row_once(training):
    plan = plan_folds(training)
    assert (len(plan.folds), plan.repeats) == (15, 3)
    runs = plan.tested.reshape(3, -1)
    assert (np.sort(runs) == np.arange(400)).all()
    assert len({tuple(run) for run in runs}) == 3


@pytest.mark.parametrize("split", SPLITS)
def test_quick_runs_one_fold_that_tests_about_a_fifth(training, split):
    (fold,) = plan_folds(training, split, quick=True, days=DAYS).folds
    assert 70 <= len(fold.test) <= 90


def test_blocks_keep_test_rows_far_from_training_rows():
    network, homes = toys.town(1000)
    training = gather_training(network, homes, homes["price"], None)

    def gap(split):
        (fold,) = plan_folds(training, split, quick=True).folds
        return training.subset(fold.train).straight_index.nearest(training.locations.xy[fold.test], 1).distances.mean()

    assert gap("blocks") > 2 * gap("single")


def test_time_runs_forward_and_leaves_out_rows_with_no_date(training, caplog):
    days = np.where(np.arange(400) < 10, np.nan, DAYS)
    plan = plan_folds(training, "time", days=days)
    assert len(plan.folds) == 5
    for fold in plan.folds:
        assert days[fold.inner].max() < days[fold.validation].min() <= days[fold.train].max() < days[fold.test].min()
    assert "10 rows have no date" in caplog.text


def test_forward_in_time_a_homes_earlier_rows_are_known(training):
    (fold,) = plan_folds(training, "time", quick=True, days=DAYS).folds
    assert sorted([*fold.train, *fold.test]) == list(range(400))
    assert set(training.groups[fold.train]) & set(training.groups[fold.test])


def test_four_quarters_are_enough_to_go_forward_in_time(training):
    quarters = DAYS // 175
    assert [set(quarters[fold.test]) for fold in plan_folds(training, "time", days=quarters).folds][-2:] == [{2}, {3}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "time"}, "--date"),
        ({"split": "time", "days": np.zeros(400)}, "too few early rows"),
        ({"split": "random"}, "split must be"),
        ({"folds": 1}, "folds must be"),
        ({"seed": -1}, "seed must be"),
        ({"split": "blocks", "repeats": 2}, "Only the kfold split"),
    ],
)
def test_an_impossible_split_is_explained(training, options, message):
    with pytest.raises(ByroadError, match=message):
        plan_folds(training, **options)


def test_too_few_groups_or_places_are_explained(training):
    with pytest.raises(ByroadError, match="25 usable homes or sites, not 10"):
        plan_folds(training.subset(np.arange(10)))
    flats = toys.points(*[(5, 5)] * 30)
    one_building = gather_training(
        training.network, flats, np.arange(30), np.arange(30), Schema(target=Target(kind="price"))
    )
    with pytest.raises(ByroadError, match="too few places"):
        plan_folds(one_building, "blocks")
