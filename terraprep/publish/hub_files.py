"""The small files of a Hugging Face dataset, beside its shards."""

from collections import Counter

import orjson

from terraprep.dataset import card
from terraprep.dataset.files import CARD, HUB_INFO, PLOTS, shard_glob
from terraprep.dataset.opening import Dataset
from terraprep.publish.card_parts import column_blocks, plots_sentence
from terraprep.publish.croissant import croissant
from terraprep.publish.release import Release
from terraprep.publish.sample import sample_picture
from terraprep.publish.shards import shard_schema

LICENCE = "LICENSE"
_NO_TERMS = (
    b"The publisher has not stated the terms of this dataset here. The images remain under the "
    b"terms of their owners. Ask the publisher before you use or share them.\n"
)


def hub_files(dataset: Release, repo: str, terms: bytes | None) -> dict[str, bytes]:
    """Returns each small file's bytes by its name. `terms` is the text of licence `other`."""
    picture, shown = sample_picture(dataset)
    return {
        **({LICENCE: terms or _NO_TERMS} if dataset.info.licence == "other" else {}),
        CARD: _card(dataset, repo, shown).encode(),
        HUB_INFO: dataset.info.to_json(),
        PLOTS: dataset.plots,
        "croissant.json": orjson.dumps(croissant(dataset, repo), option=orjson.OPT_INDENT_2),
        "sample.jpg": picture,
    }


def licence_notes(dataset: Dataset, terms: bytes | None, held_bytes: int | None) -> list[str]:
    """Warns of a licence file that has no terms, or that an earlier licence left behind.

    `held_bytes` is the size of the one that the repository had, if any.
    """
    if dataset.info.licence == "other" and not terms and held_bytes in (None, len(_NO_TERMS)):
        return [f"Its {LICENCE} states no terms. Publish again with --licence-file to give them."]
    if dataset.info.licence != "other" and held_bytes is not None:
        return [f"It also holds a file {LICENCE}. Check that this agrees with the card's licence."]
    return []


def _card(dataset: Release, repo: str, shown: list[str]) -> str:
    info, splits = dataset.info, list(dataset.tables)
    # No `features` here: the card's class order would silently override the shards'.
    header = card.front_matter(
        info,
        **({"license_name": "custom", "license_link": LICENCE} if info.licence == "other" else {}),
        configs=[
            {
                "config_name": "default",
                "data_files": [{"split": split, "path": shard_glob(split)} for split in splits],
            }
        ],
        dataset_info={  # With these, a missing shard is an error and not a smaller dataset.
            "splits": [
                {"name": split, "num_examples": count.images, "num_bytes": count.size_bytes}
                for split, count in info.counts.items()
                if count.images
            ]
        },
    )
    images = [Counter(table["label"].to_pylist()) for table in dataset.tables.values()]
    classes = (
        (label, card.escaped(name), *(counts[label] for counts in images))
        for label, name in enumerate(info.classes)
    )
    sections = {
        "Use": [
            card.load_example(repo),
            f"Add `streaming=True` to read it without a download. {plots_sentence(dataset)}",
            *column_blocks(dataset, shard_schema(dataset).names),
        ],
        "Classes": [
            "<details><summary>Images of each class</summary>",
            card.markdown_table(("Label", "Name", *splits), classes),
            "</details>",
        ],
    }
    if info.command:
        sections["Rebuild"] = card.rebuild(info)
    caption = f"The middles of images of {', '.join(map(card.escaped, shown))}."
    return header + card.card_body(info, sections, f"![Sample images](sample.jpg)\n\n{caption}")
