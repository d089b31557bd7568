"""Croissant 1.0 metadata for the shards, with paths relative to the file itself."""

from typing import Any

import pyarrow as pa

from terraprep.dataset.files import shard_glob
from terraprep.dataset.schema import COLUMNS, IMPORT_COLUMNS
from terraprep.publish.release import Release
from terraprep.publish.shards import shard_schema

_SPDX = "https://spdx.org/licenses"
_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format "
    "includes isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated "
    "replace samplingRate separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}


def croissant(dataset: Release, repo: str) -> dict[str, Any]:
    info, anonymous = dataset.info, dataset.disclosure.anonymous
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": info.name,
        "description": info.description,
        "url": f"https://huggingface.co/datasets/{repo}",
        "license": "other" if info.licence == "other" else f"{_SPDX}/{info.licence}",
        "citeAs": "\n".join(info.citations),
        "distribution": [
            {
                "@type": "cr:FileSet",
                "@id": f"{split}-shards",
                "name": f"{split}-shards",
                "encodingFormat": "application/x-parquet",
                "includes": shard_glob(split),
            }
            for split in dataset.tables
        ],
        "recordSet": [
            {
                "@type": "cr:RecordSet",
                "@id": split,
                "name": split,
                "field": [
                    _field(split, column, column.name in anonymous)
                    for column in shard_schema(dataset)
                ],
            }
            for split in dataset.tables
        ],
    }


def _field(split: str, column: pa.Field, is_anonymous: bool) -> dict[str, Any]:
    meaning = (COLUMNS | IMPORT_COLUMNS).get(column.name, (None, column.name))[1]
    source: dict[str, Any] = {
        "fileSet": {"@id": f"{split}-shards"},
        "extract": {"column": column.name},
    }
    field = {
        "@type": "cr:Field",
        "@id": f"{split}/{column.name}",
        "name": column.name,
        "description": f"{meaning}; given as an anonymous number" if is_anonymous else meaning,
        "dataType": _data_type(column),
        "source": source,
    }
    if column.name == "image":
        source["transform"] = {"jsonPath": "bytes"}
    return field | {"repeated": True} if pa.types.is_list(column.type) else field


def _data_type(column: pa.Field) -> str:
    if column.name == "image":
        return "sc:ImageObject"
    for is_kind, name in (
        (pa.types.is_integer, "sc:Integer"),
        (pa.types.is_floating, "sc:Float"),
        (pa.types.is_date, "sc:Date"),
        (pa.types.is_timestamp, "sc:DateTime"),
    ):
        if is_kind(column.type):
            return name
    return "sc:Text"
