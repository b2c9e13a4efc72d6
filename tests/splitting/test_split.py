import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from support import audited, noise

SEEDS, ROWS = st.integers(0, 1000), st.integers(60, 200)


def parts(frame, **options):
    return audited(frame, **options).parts()


@given(SEEDS, ROWS, st.integers(2, 6), st.sampled_from([0, 0.2, 0.4]))
def test_every_row_has_one_place_and_classes_keep_their_shares(seed, rows, folds, test_size):
    split = audited(noise(rows, seed), folds=folds, test_size=test_size, seed=seed)
    data = split.data
    assert sorted([*split.validated, *split.test]) == list(range(rows))
    for fitted, scored in split.folds:
        assert sorted([*fitted, *scored]) == sorted(split.train)
    for label in (0, 1):
        assert abs((data.y[split.test] == label).sum() - test_size * (data.y == label).sum()) <= 1
        assert np.ptp([(data.y[scored] == label).sum() for _, scored in split.folds]) <= 1


@given(SEEDS, ROWS, st.booleans())
def test_the_order_of_rows_changes_nothing(seed, rows, coarse):
    frame = noise(rows, seed, width=2).round(0 if coarse else 6)
    ordered = []
    for table in (frame, frame.sample(frac=1, random_state=seed)):
        split = audited(table)
        data = split.data
        rows = data.values.assign(y=data.y, part=split.parts())
        ordered.append(rows.take(split.train).to_numpy().tolist())
    assert ordered[0] == ordered[1]


def test_appending_rows_leaves_the_test_rows_nearly_alone():
    frame = noise(2200)
    before, after = parts(frame.head(2000)) == "test", parts(frame)[:2000] == "test"
    assert (before != after).mean() < 0.02
    assert (before != (parts(frame.head(2000), seed=1) == "test")).mean() > 0.2


@given(SEEDS, ROWS)
def test_groups_and_copies_stay_together(seed, rows):
    frame = noise(rows, seed).assign(who=np.random.default_rng(seed).integers(25, size=rows))
    assert pd.Series(parts(frame, group="who")).groupby(frame["who"]).nunique().max() == 1
    doubled = pd.concat([frame, frame.head(20)], ignore_index=True)
    assert pd.Series(parts(doubled)).groupby(doubled["x0"]).nunique().max() == 1


@given(SEEDS, st.booleans())
def test_time_only_looks_forward(seed, grouped):
    random = np.random.default_rng(seed)
    frame = noise(400, seed).assign(
        when=random.integers(40, size=400), who=random.integers(60, size=400)
    )
    split = audited(frame, time="when", group="who" if grouped else None)
    for fitted, scored in (*split.folds, (split.train, split.test)):
        assert frame["when"][fitted].max() < frame["when"][scored].min()
        assert not grouped or set(frame["who"][fitted]).isdisjoint(frame["who"][scored])
    assert grouped or len(split.train) + len(split.test) == 400


@given(SEEDS, ROWS)
def test_ignoring_a_column_leaves_rows_in_their_places(seed, rows):
    frame = noise(rows, seed)
    assert parts(frame, ignore=["x1"]).tolist() == parts(frame).tolist()


def test_rows_that_ignoring_makes_repeats_move_together_and_no_others_move():
    frame = noise(300)
    frame = pd.concat([frame, frame.head(20).assign(x1=np.arange(20) / 7)], ignore_index=True)
    before = parts(frame)
    after = parts(frame, ignore=["x1"])
    assert after[20:300].tolist() == before[20:300].tolist()
    assert after[:20].tolist() == after[300:].tolist()
    assert before[:20].tolist() != before[300:].tolist()
