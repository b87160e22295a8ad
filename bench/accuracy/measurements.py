"""What measure.py leaves for score.py: a folder of recordings, and this index of them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

INDEX = "measurements.json"


@dataclass
class Form:
    """The faulty or the fixed form of a pair."""

    recording: str | None = None  # A folder beside the index.
    times_ns: list[int] = field(default_factory=list)  # Untraced.
    checked: int = 0  # Results, in those runs.
    wrong: int = 0


@dataclass
class Pair:
    """Both forms of one workload at one size."""

    workload: str
    size: int
    rules: list[str]  # Those whose fixes the fixed form applies.
    hazard: str
    faulty: Form = field(default_factory=Form)
    fixed: Form = field(default_factory=Form)


@dataclass
class Measurements:
    pairs: list[Pair] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # Pairs that could not be measured.

    def save(self, folder: Path) -> None:
        (folder / INDEX).write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(folder: Path) -> "Measurements":
        index = json.loads((folder / INDEX).read_text())
        for pair in index["pairs"]:
            pair.update(faulty=Form(**pair["faulty"]), fixed=Form(**pair["fixed"]))
        return Measurements([Pair(**pair) for pair in index["pairs"]], index["failures"])
