"""The options of every benchmark."""

import argparse
from pathlib import Path

REAL = Path(__file__).parent / "../../shared/real"


def option_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--photos",
        type=_folder,
        default=str(REAL / "sorghum100/train_images"),
        help="a folder of Sorghum-100 photographs, for real texture",
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    return parser


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError("give a folder of field photographs")
    return Path(text)
