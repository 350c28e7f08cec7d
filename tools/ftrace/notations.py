"""The table of the keys whose notation cannot be told from their text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from sources import CONVERSION, Event, Format

KEY = re.compile(r"(?:^|(?<=[ ,;\[(]))([A-Za-z_][\w.-]*)(?:=| = )")
LEADING_WORDS = re.compile(r"(?:^|, |(?<=\S) )((?:[A-Za-z_]\w* )+)$")
POINTERS = {"p", "px", "pK"}
SYMBOLS = {"ps", "pS", "pf", "pF"}
TEXT_ARGUMENT = re.compile(r"^__(get_(rel_)?(str|bitmask|cpumask)|print_hex)")
STORED_FIELD = re.compile(r"(?:\([\w *]+\)\s*)?__entry->(\w+)")

# The importer takes a key with one of these endings for text by itself.
NAME_ENDINGS = ("comm", "name")


def notation(value: str, argument: str = "") -> str:
    """How a value of this format is written. `plain` is decimal, and `told` is whatever its text shows."""
    value = re.sub(r"( ==>| \[\w+\])$", "", value.rstrip(" ,;[("))
    if value[-1:] in ")]" and not re.search(r"[(\[]", value):
        value = value[:-1]
    value = value.replace("0x%", "%#")
    conversions = CONVERSION.findall(value)
    whole = CONVERSION.fullmatch(value.removeprefix("0"))
    if whole:
        flags, width, kind = whole.groups()
        if kind in "xX" or kind in POINTERS:
            return "prefixed" if "#" in flags else "hex"
        if kind == "o":
            return "octal"
        if kind in "diu":
            return "decimal" if "0" in flags or "." in width else "plain"
        if kind in SYMBOLS:
            return "doubtful"
        return "text" if kind[:2] in ("pb", "ph") or TEXT_ARGUMENT.search(argument) else "told"
    # Such as `%d.%d`, which is no fraction, or `%02x%02x`.
    is_fraction = re.fullmatch(r"%\w+\.%0\d\w+", value) and conversions[0][2] in "diu"
    looks_like_number = re.fullmatch(r"N+\.?N*", CONVERSION.sub("N", value))
    has_number = any(kind in "diuxXo" for _, _, kind in conversions)
    return "text" if looks_like_number and has_number and not is_fraction else "told"


def fields(printk: Format) -> Iterator[tuple[str, str]]:
    """Each key of a format, with its notation. The words of a key are joined by `+`."""
    text, arguments = printk.text, printk.printed()
    keys, starts = [], []
    matches = list(KEY.finditer(text))
    for index, match in enumerate(matches):
        previous_end = matches[index - 1].end() if index else 0
        before = text[previous_end : match.start()]
        leading = LEADING_WORDS.search(before)
        # A word right after a value may be its unit.
        is_part_of_key = leading and (leading[0].startswith(",") or (index == 0 and leading.start() == 0))
        words = leading[1] if leading and is_part_of_key else ""
        keys.append(words.replace(" ", "+") + match[1])
        starts.append(match.start() - len(words))
    for key, match, end in zip(keys, matches, [*starts[1:], len(text)]):
        yield key, notation(text[match.end() : end], arguments.get(match.end(), ""))


def stored_fields(printk: Format) -> Iterator[str]:
    """The members of the stored event that have no prefix to show their base. `trace-cmd report -R` has them as keys."""
    for offset, argument in printk.printed().items():
        conversion = CONVERSION.match(printk.text, offset)
        member = STORED_FIELD.fullmatch(argument)
        has_prefix = printk.text.endswith("0x", 0, offset)
        if conversion and member and not has_prefix and notation(conversion[0]) in ("hex", "octal"):
            yield member[1]


def agreed(notations: set[str]) -> str:
    """The notation that holds for all kernels. Where they differ in base, the digits cannot be read."""
    known = notations - {"told"}
    if known <= {"plain", "prefixed"}:
        return "told"
    if known <= {"hex", "prefixed"}:
        return "hex"
    if known <= {"plain", "decimal"}:
        return "decimal"
    if "doubtful" in known and "text" not in known:
        return "doubtful"
    return known.pop() if len(known) == 1 else "text"


def doubtful_keys(keys_by_event: dict[str, dict[str, set[str]]]) -> list[str]:
    """The keys that several events print as bare hexadecimal or octal, and fewer as decimal."""
    decimal: Counter[str] = Counter()
    others: Counter[str] = Counter()
    for keys in keys_by_event.values():
        for key, found in keys.items():
            decimal[key] += bool(found & {"plain", "decimal"})
            others[key] += bool(found & {"hex", "octal"})
    # A key of one or two letters means something else in each subsystem.
    return sorted(key for key, count in others.items() if count > max(decimal[key], 2) and len(key) > 2)


def table(events: list[Event]) -> Iterator[tuple[str, str]]:
    """Each event with its entries. The event `*` has those for a key that an event's own entries lack."""
    keys_by_event: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for event in events:
        for key, found in fields(event.format):
            keys_by_event[event.name][key].add(found)
    doubtful = doubtful_keys(keys_by_event)
    yield "*", " ".join(f"{key}=doubtful" for key in doubtful)

    for event in events:
        for member in stored_fields(event.format):
            keys_by_event[event.name].setdefault(member, {"doubtful"})
    for name, keys in sorted(keys_by_event.items()):
        entries = []
        for key, notations in keys.items():
            found = agreed(notations)
            is_default = found == "told" or (found == "text" and key.endswith(NAME_ENDINGS))
            if not is_default or "+" in key or key in doubtful:
                entries.append(f"{key}={found}")
        if entries:
            yield name, " ".join(entries)
