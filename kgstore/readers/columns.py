"""Which of a table's columns holds which part of a fact."""

from collections.abc import Mapping, Sequence

from kgstore.sheets import column_name
from kgstore.tables import KIND

REQUIRED = ("head", "relation", "tail")

_HEADS = "head subject subj source src from start node1 entity1 concept1 arg1 e1 h s".split()
_TAILS = "tail object obj target dst to end node2 entity2 concept2 arg2 e2 t o".split()
# In Gephi's tables, `label` is the relation and `type` is always "Directed".
_RELATIONS = "relation predicate relationship rel pred edge property label type r p".split()


def _with(names: Sequence[str], *endings: str) -> list[str]:
    return [name + ending for ending in endings for name in names]


# The names by which a field's column is known, as `column_name` gives them. Earlier ones win.
KNOWN_AS = {
    "head": _with(_HEADS, "name", "label", "", "entity", "node"),
    "relation": _with(_RELATIONS, "name", "label", "", "type"),
    "tail": _with(_TAILS, "name", "label", "", "entity", "node"),
    "weight": ["weight", "confidence", "score", "strength", "probability"],
    "head_id": _with(_HEADS, "id"),
    "tail_id": _with(_TAILS, "id"),
    "head_concept": ["headconcept"],
    "tail_concept": ["tailconcept"],
    "sentence": ["sentence"],
    "title": ["title"],
    "url": ["url"],
    KIND: [column_name(KIND)],
}
FIELDS = tuple(KNOWN_AS)


def locate(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """The position of each field that the header has. `chosen` names or numbers some columns."""
    names = [column_name(cell) for cell in header]
    places = {}
    for field, column in chosen.items():
        if column_name(column) in names:
            places[field] = names.index(column_name(column))
        elif column.isdecimal() and 1 <= int(column) <= len(names):
            places[field] = int(column) - 1
    free = {name: n for n, name in reversed(list(enumerate(names))) if n not in places.values()}
    for field, known in KNOWN_AS.items():
        if field not in chosen and (found := [free[name] for name in known if name in free]):
            places[field] = found[0]
    for end in ("head", "tail"):
        if end not in places and end not in chosen and f"{end}_id" in places:
            places[end] = places.pop(f"{end}_id")  # With no name beside it, an id is the name.
        elif end in places and end not in chosen and f"{end}_id" not in {*places, *chosen}:
            # Beside `subjectLabel`, as SPARQL results have it, `subject` is the id.
            name = names[places[end]]
            if (bare := name.removesuffix("label").removesuffix("name")) != name and bare in free:
                places[f"{end}_id"] = free[bare]
    return places


def missing(places: Mapping[str, int], chosen: Mapping[str, str]) -> list[str]:
    """The fields that are needed or were asked for, and have no column."""
    return [field for field in dict.fromkeys([*REQUIRED, *chosen]) if field not in places]


def no_column(header: Sequence[str], chosen: Mapping[str, str]) -> str:
    """Why a header will not do, and the remedy."""
    field = missing(locate(header, chosen), chosen)[0]
    wanted = f"is called {chosen[field]!r}" if field in chosen else f"holds the {field}"
    listed = ", ".join(cell[:40] for cell in header[:20])
    option = "--" + field.replace("_", "-")
    return f"no column {wanted}. The columns are: {listed}. Name or number it with {option}."
