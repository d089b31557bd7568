"""Each way to spoil a dataset is named."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from copies import picture, plant, write
from helpers import CULTIVAR, OTHER, contents, edit_info, rows, terraprep


def first_image(dataset):
    return rows(dataset)[0]["path"]


def edit_first_row(**changes):
    def spoil(dataset):
        table = pq.read_table(dataset / "test/metadata.parquet")
        first, *rest = table.to_pylist()
        edited = pa.Table.from_pylist([first | changes, *rest], table.schema)
        pq.write_table(edited, dataset / "test/metadata.parquet")

    return spoil


def flip_a_bit(dataset):
    data = bytearray(first_image(dataset).read_bytes())
    data[1000] ^= 1
    first_image(dataset).write_bytes(data)


def leak_a_plot(dataset):
    plot = next(row["plot"] for row in rows(dataset) if row["split"] == "train")
    edit_first_row(plot=plot)(dataset)


def drop_a_column(dataset):
    path = dataset / "test/metadata.parquet"
    pq.write_table(pq.read_table(path).drop_columns("plot"), path)


SPOILED = {
    "11-00-00-120_left.jpg is missing": lambda dataset: first_image(dataset).unlink(),
    "has 0 bytes": lambda dataset: first_image(dataset).write_bytes(b""),
    "11-00-00-120_left.jpg does not match its checksum": flip_a_bit,
    "train/extra.jpg has no row": lambda dataset: (dataset / "train/extra.jpg").touch(),
    "is in both splits": leak_a_plot,
    "are not those of dataset.json": lambda dataset: edit_info(dataset, classes=[CULTIVAR, OTHER]),
    "has label 2, and there are 2 classes": edit_first_row(label=2),
    f"is labelled {CULTIVAR}, but shows {OTHER}": edit_first_row(label=1),
    "not the one in plots.parquet": edit_first_row(label=1, cultivar=CULTIVAR),
    "outside its folder": edit_first_row(file_name="../dataset.json"),
    "is the id of 2 rows": edit_first_row(image_id="2017-06-09__11-00-01-120_left"),
    "has no column plot": drop_a_column,
    "but dataset.json says images=12": lambda dataset: shutil.rmtree(dataset / "test"),
    "plots.parquet is missing": lambda dataset: (dataset / "plots.parquet").unlink(),
    "cannot be read": lambda dataset: (dataset / "test/metadata.parquet").write_text("x"),
    "unfinished": lambda dataset: edit_info(dataset, finished=False),
    "is not a terraprep dataset": lambda dataset: (dataset / "dataset.json").unlink(),
}


@pytest.mark.parametrize("fault", SPOILED)
def test_a_fault_is_named_and_stops_publishing(dataset, tmp_path, fault):
    SPOILED[fault](dataset)
    assert fault in terraprep("verify", dataset, fails=True)
    assert fault in terraprep("publish", dataset, "--hf", "--to", tmp_path / "to", fails=True)
    assert not (tmp_path / "to").exists()


def test_a_sound_dataset_passes_unchanged_with_its_missing_days(dataset):
    (dataset / "train/Thumbs.db").touch()
    (dataset / "train/.DS_Store").touch()
    before = contents(dataset)
    output = terraprep("verify", dataset)
    assert "No faults in 24 images" in output
    assert "Days with no images: 2017-06-01 to 2017-06-08, 2017-06-10 to 2017-06-30" in output
    assert contents(dataset) == before


def test_one_image_in_both_splits_is_a_fault_and_empty_classes_are_listed(source, out):
    twin = picture("twin")
    files = plant("train/1", twin, ClassId="a", ObservationId=5) | plant(
        "test/2", twin, ClassId="a", ObservationId=5
    )
    terraprep("import", write(source, files | plant("train/3", ClassId="b")), "--out", out)
    output = terraprep("verify", out, fails=True)
    assert "The same image is in both splits: train/a/1.jpg and test/a/2.jpg" in output
    assert "The observation 5 is in both splits" in output
    assert "Classes with no images in test: b" in output
