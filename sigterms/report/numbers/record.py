"""The options that would make a report's corpus and model again, as the commands take them."""

import shlex
from typing import Any

from sigterms.corpus.facts import CorpusInfo

Row = dict[str, Any]


def index_options(info: CorpusInfo) -> list[str]:
    columns, split, tokenizer = info.source["columns"], info.source["split"], info.tokenizer
    return _options(
        {role: name for role, name in columns.items() if role != "date"}
        | {
            "no_group": "group" not in columns,
            "positive": info.source.get("label_rule", {}).get("listed"),
            "keep_columns": info.source.get("keep_columns", list(info.subgroups)),
            "split_by_date": columns.get("date"),
            "test_from": split.get("test_from"),
            "test_size": split.get("test_size"),
            "seed": info.seed,
            "allow_group_overlap": bool(split.get("groups_on_both_sides")),
        }
        | {name: value for name, value in tokenizer.items() if name != "rules"}
    )


def evaluate_options(result: Row) -> list[str]:
    """A banned term is left out, since it can be a person's name."""
    settings = result["settings"] | {"positive": result["positive"], "ban": None}
    settings["concepts"] = "FILE" if settings["concepts"] else None
    return _options(settings | result["saved"]["cutoff"])


def _options(values: Row) -> list[str]:
    options = []
    for name, value in values.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            options.append(flag)
        elif value is not False and value not in (None, []):
            text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            options.append(f"{flag} {shlex.quote(text)}")
    return options
