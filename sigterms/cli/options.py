"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

DEFAULT_WORKDIR = Path("sigterms-work")

Workdir = Annotated[
    Path, Option(envvar="SIGTERMS_WORKDIR", help="Folder for the index, models and results.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Seed of every random choice.")]
Encoding = Annotated[
    str | None, Option(help="Text encoding of the input, such as windows-1252. [default: detected]")
]
Query = Annotated[
    str | None, Option(metavar="JSON", help="Which documents to read, if given an index's URL.")
]
Positive = Annotated[
    str | None, Option(help="The class to find, against the rest. [default: yes/1, or the rarer]")
]
Weight = Annotated[
    float, Option(min=0, max=1, help="Weight of sensitivity in class-weighted accuracy.")
]
MinDocCount = Annotated[
    int, Option(min=1, help="Fewest training notes of a class that must have its term.")
]
Method = Annotated[
    str | None,
    Option(help="Term score: chi_square, jlh, mutual_information, gnd or percentage."),
]
TextColumn = Annotated[
    list[str] | None, Option(metavar="COL", help="The note; a,b joins columns. [default: text]")
]
IdColumn = Annotated[
    str | None,
    Option(metavar="COL", help="The note's id. [default: id, note_id, hadm_id, or the row]"),
]
NoGroup = Annotated[bool, Option("--no-group", help="Use no column as the group.")]
DateOrder = Annotated[str | None, Option(help="dmy or mdy, for dates like 01/02/2024.")]
Model = Annotated[Path | None, Option(help="A saved model. [default: model.json in --workdir]")]
Engine = Annotated[
    str | None,
    Option(help="auto, embedded or elasticsearch. [default: SIGTERMS_ENGINE, or auto]"),
]
Url = Annotated[
    str | None, Option(help="Address of Elasticsearch or OpenSearch. [default: SIGTERMS_URL]")
]
Index = Annotated[
    str | None, Option("--index", help="Name of the server's index. [default: this work folder's]")
]
