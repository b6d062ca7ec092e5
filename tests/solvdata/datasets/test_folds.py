from functools import cache

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator

import solvdata
from solvdata.datasets import catalog, store
from solvdata.datasets.curation.tasks import PHYSPROP_NEAR_DUPLICATES
from solvdata.schema import DG

DG_TASKS = {name: info for name, info in catalog.TASKS.items() if info.quantity == DG}


def select_tasks(*splits):
    return [name for name, task_info in DG_TASKS.items() if task_info.split in splits]


@cache
def compute_skeleton_key(smiles):
    """Return the InChIKey's first block, a check on groups that is independent of them."""
    return Chem.MolToInchiKey(Chem.MolFromSmiles(smiles))[:14]


def load_train_test_rows(task):
    task_info = catalog.get_task_info(task)
    pairs = pd.concat(map(solvdata.pairs, task_info.datasets))
    for role in ("solute", "solvent"):
        pairs[f"{role}_inchi"] = pairs[role].map(compute_skeleton_key)
    for key in ("group", "inchi"):
        pairs[f"pair_{key}"] = pairs[f"solute_{key}"] + pairs[f"solvent_{key}"]
    rows = solvdata.load_folds(task).merge(pairs.drop_duplicates("pair_id"), how="left")
    assert rows["solute"].notna().all()
    return [(fold[~fold["test"]], fold[fold["test"]]) for _, fold in rows.groupby("fold")]


@pytest.mark.parametrize("task", catalog.TASKS)
@pytest.mark.slow
def test_held_out_groups_are_disjoint_from_training_groups(task):
    task_info = catalog.get_task_info(task)
    held_out = {
        "unseen-solute": "solute",
        "unseen-element": "solute",
        "unseen-solvent": "solvent",
        "leave-solvent-out": "solvent",
        "larger-solutes": "solute",
    }.get(task_info.split, "solute" if task in ("partition/external", "leeds/external") else "pair")
    # In that split, the pairs are in the training rows by design.
    columns = [] if task_info.split == "hotter" else [f"{held_out}_group", f"{held_out}_inchi"]
    folds = load_train_test_rows(task)
    assert len(folds) == len(task_info.fold_names)
    assert sum(len(test) for _, test in folds) == task_info.test_rows
    for train, test in folds:
        assert len(train) > 0 < len(test)
        for column in ("pair_id", *columns):
            assert set(train[column]).isdisjoint(test[column])


@pytest.mark.parametrize("task", select_tasks("random", "unseen-solute", "unseen-solvent"))
def test_five_folds_of_similar_size_test_every_pair_once(task):
    test_rows = solvdata.load_folds(task).query("test")
    sizes = test_rows.groupby("fold").size()
    assert len(sizes) == 5
    assert sizes.max() <= 1.02 * sizes.min()
    assert sorted(test_rows["pair_id"]) == sorted(solvdata.pairs(task.split("/")[0])["pair_id"])


@pytest.mark.parametrize("task", select_tasks("unseen-element"))
def test_an_element_is_in_every_test_solute_and_no_training_solute(task):
    elements = catalog.get_task_info(task).fold_names
    assert elements == ("N", "F", "P", "S", "Cl", "Br")
    elements_by_smiles = solvdata.molecules().set_index("smiles")["elements"].str.split()
    for element, (train, test) in zip(elements, load_train_test_rows(task), strict=True):
        assert all(element in symbols for symbols in elements_by_smiles[test["solute"]])
        assert not any(element in symbols for symbols in elements_by_smiles[train["solute"]])


@pytest.mark.parametrize(
    ("task", "repeats", "test_fraction"),
    [("conn2024/resampled", 50, 0.3), ("mnsol/holdout", 10, 0.25)],
)
def test_repeated_splits_have_the_published_test_fraction(task, repeats, test_fraction):
    folds = solvdata.load_folds(task)
    assert folds.groupby("fold")["test"].mean().tolist() == pytest.approx(
        [test_fraction] * repeats, abs=1e-3
    )
    assert folds.query("test").groupby("fold")["pair_id"].agg(frozenset).nunique() == repeats


def test_twenty_solvents_are_left_out_one_at_a_time():
    solvents = [set(test["solvent"]) for _, test in load_train_test_rows("mnsol/leave-solvent-out")]
    assert [len(fold_solvents) for fold_solvents in solvents] == [1] * 20
    assert len(set().union(*solvents)) == 20


@pytest.mark.parametrize("task", select_tasks("external"))
def test_external_tasks_train_on_all_eligible_rows(task):
    [(train, test)] = load_train_test_rows(task)
    task_info = catalog.get_task_info(task)
    eligible = pd.concat(map(solvdata.pairs, ["combisolv", *task_info.more_datasets]))
    if task == "partition/external":
        eligible = eligible[~eligible["solute_group"].isin(test["solute_group"])]
        eligible = eligible[
            ~(
                eligible["solute"].isin(PHYSPROP_NEAR_DUPLICATES.values())
                & eligible["solvent2"].notna()
            )
        ]
    assert set(train["pair_id"]) == set(eligible["pair_id"])


@pytest.mark.labels
@pytest.mark.slow
def test_no_training_row_is_a_near_duplicate_of_a_partition_test_row():
    train_ids = solvdata.load_folds("partition/external").query("not test")["pair_id"]
    train, test = solvdata.load("physprop"), solvdata.load("partition")
    equal_labels = (
        train[train["pair_id"].isin(train_ids)].round(6).merge(test.round(6), on=["solvent", "dg"])
    )
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2)
    compute_fingerprint = cache(
        lambda smiles: morgan.GetCountFingerprint(Chem.MolFromSmiles(smiles))
    )
    pairs = list(zip(equal_labels["solute_x"], equal_labels["solute_y"], strict=True))
    assert len(pairs) > 1000  # by chance, with values of two decimals
    assert [
        p for p in pairs if DataStructs.TanimotoSimilarity(*map(compute_fingerprint, p)) > 0.52
    ] == []


def test_heavy_water_is_held_out_with_water():
    test_solvents = [
        set(test["solvent"]) for _, test in load_train_test_rows("combisolv/unseen-solvent")
    ]
    assert ["[2H]O[2H]" in solvents for solvents in test_solvents if "O" in solvents] == [True]


MNSOL = solvdata.pairs("mnsol")


@given(st.sampled_from(["solute", "solvent"]), st.integers(50, 400), st.integers(0, 1000))
@pytest.mark.slow
def test_drawn_folds_separate_groups_independently_of_row_order(role, size, seed):
    pairs = MNSOL.sample(size, random_state=seed)
    folds = solvdata.draw_folds(pairs, f"unseen-{role}", seed)
    pd.testing.assert_frame_equal(folds, solvdata.draw_folds(pairs[::-1], f"unseen-{role}", seed))
    assert (folds.merge(pairs).groupby(["fold", f"{role}_group"])["test"].nunique() == 1).all()


def test_too_few_groups_are_rejected():
    with pytest.raises(solvdata.InvalidInputError, match="5 distinct solvents or more, got 1"):
        solvdata.draw_folds(solvdata.pairs("freesolv"), "unseen-solvent")


def test_changed_or_damaged_folds_are_detected(tmp_path, monkeypatch):
    folds = solvdata.load_folds("freesolv/random")
    monkeypatch.setattr(store, "TABLES_DIRECTORY", tmp_path)
    path = tmp_path / "folds/freesolv/random.parquet"
    path.parent.mkdir(parents=True)
    folds.loc[0, "test"] = not folds.loc[0, "test"]
    folds.to_parquet(path)
    with pytest.raises(solvdata.DamagedFileError, match="hash"):
        solvdata.load_folds("freesolv/random")
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(solvdata.DamagedFileError, match=r"random\.parquet"):
        solvdata.load_folds("freesolv/random")


def test_larger_solutes_are_split_at_14_heavy_atoms():
    [(train, test)] = load_train_test_rows("combisolv/larger-solutes")
    count_heavy_atoms = cache(lambda smiles: Chem.MolFromSmiles(smiles).GetNumHeavyAtoms())
    assert (
        train["solute"].map(count_heavy_atoms).max(),
        test["solute"].map(count_heavy_atoms).min(),
    ) == (14, 15)
    assert (len(train), len(test)) == (8780 - 968, 968)


def test_only_the_temperature_is_new_in_the_hotter_task():
    [(train, test)] = load_train_test_rows("brouwer/hotter")
    assert (train["temperature"].max(), test["temperature"].min()) == (303.15, 323.15)
    train_pairs = set(zip(train["solute"], train["solvent"], strict=True))
    assert set(zip(test["solute"], test["solvent"], strict=True)) <= train_pairs


@pytest.mark.parametrize(
    "task", [n for n, task_info in DG_TASKS.items() if task_info.more_datasets]
)
def test_pooled_task_takes_each_label_from_one_dataset(task):
    task_info, folds = catalog.get_task_info(task), solvdata.load_folds(task)
    assert (folds.groupby("pair_id")["dataset"].nunique() == 1).all()
    assert set(folds.loc[folds["test"], "dataset"]) == {task_info.dataset}
    assert set(folds.loc[~folds["test"], "dataset"]) == {"combisolv", *task_info.more_datasets}
    for name, rows in folds.groupby("dataset"):
        assert rows["pair_id"].isin(solvdata.pairs(name)["pair_id"]).all()


def test_transfer_is_grouped_with_its_reverse_at_any_temperature():
    liquids = {"solvent": ["O", "CO", "O", "O"], "solvent2": ["CO", "O", None, None]}
    rows = pd.DataFrame({"solute": "C", "temperature": [300, 310, 320, 330]} | liquids)
    assert pd.factorize(solvdata.build_pair_groups(solvdata.identify(rows)))[0].tolist() == [
        0,
        0,
        1,
        1,
    ]


def test_solvent_split_does_not_train_on_transfers_from_a_test_solvent():
    solvents = ["O", "CO", "CCO", "CCCO", "CCCCO"]
    frame = pd.DataFrame({"solute": "C", "solvent": [*solvents, "CO"]})
    rows = solvdata.identify(frame.assign(solvent2=[None] * 5 + ["O"]))
    folds = solvdata.draw_folds(rows, "unseen-solvent").merge(rows)
    water_fold = folds.query("test and solvent == 'O'")["fold"].item()
    assert set(folds.dropna(subset="solvent2")["fold"]) == set(range(5)) - {water_fold}
