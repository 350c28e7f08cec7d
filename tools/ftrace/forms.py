"""The table of the payloads that cannot be split at their equals signs.

Those are formats such as `dev %d,%d ino %lu`, and pairs with a name that may itself look like pairs.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from notations import NAME_ENDINGS, agreed, notation
from sources import CONVERSION, Event

# A key of one word, and a value with no blank. Only a unit may stand between it and the next key.
ITEM = re.compile(r"([A-Za-z_]\w*)( = |=|: | |:)([^ =%]*%[^ =]*?)((?: \[\w+\])?(?:[,:;]? +|$))")
PADDED = re.compile(r"%-?[1-9*]")

# The events of drivers are many, and few logs have them.
FOLDERS = ("include", "fs")


@dataclass
class Item:
    key: str
    sign: str
    value: str
    separator: str

    def is_name(self) -> bool:
        return self.value == "%s" and self.key.endswith((*NAME_ENDINGS, "path"))


def items(text: str) -> list[Item]:
    """The items of a format, if it has nothing else."""
    found = [Item(*groups) for groups in ITEM.findall(text)]
    is_whole = "".join(item.key + item.sign + item.value + item.separator for item in found) == text
    return found if is_whole and not PADDED.search(text) and not re.search(r"[{}]", text) else []


def needs_form(found: list[Item]) -> bool:
    return any("=" not in item.sign for item in found) or any(item.is_name() for item in found[:-1])


def field(item: Item, notations: set[str]) -> str:
    """What stands for a value in a form. `notations` are those that it has in any kernel."""
    conversion = CONVERSION.fullmatch(item.value)
    # A symbol may have its module's name after a blank.
    if item.is_name() or notation(item.value) == "doubtful":
        return f"{{{item.key}}}"
    if notations <= {"plain", "decimal"} and conversion:
        return f"{{#{item.key}}}"
    is_compound = len(CONVERSION.findall(item.value)) > 1 and "." not in item.value
    return f"{{%{item.key}:{'text' if is_compound or item.value == '%s' else agreed(notations)}}}"


def form(found: list[Item], notations: dict[str, set[str]]) -> str:
    text = ""
    for item in found:
        # A line loses the blank before an empty last value.
        may_lose_blank = item is found[-1] and item.value == "%s" and item.sign.endswith(" ")
        sign = item.sign.rstrip() + "{}" if may_lose_blank else item.sign
        text += item.key + sign + field(item, notations[item.key]) + item.separator
    return text


def table(events: list[Event]) -> Iterator[tuple[str, str]]:
    """Each event with each of its forms. The longest comes first, since a shorter one may end in text that fits more."""
    versions: dict[str, list[list[Item]]] = defaultdict(list)
    for event in events:
        found = items(event.format.text.strip())
        if event.header.parts[0] in FOLDERS and needs_form(found):
            versions[event.name].append(found)
    for name, formats in sorted(versions.items()):
        notations: dict[str, set[str]] = defaultdict(set)
        for found in formats:
            for item in found:
                notations[item.key].add(notation(item.value))
        for text in dict.fromkeys(form(found, notations) for found in sorted(formats, key=len, reverse=True)):
            yield name, text
