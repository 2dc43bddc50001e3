"""Writes what follows from the option models: `python docs/generate.py`. A test says when it is due.

That is the tables of docs/reference.md, and tspmg_neo4j/keywords.py.
"""

import inspect
import re
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

import tspmg_neo4j as tspmg
from tspmg_neo4j import cli, limits
from tspmg_neo4j.cli import output, sources
from tspmg_neo4j.cli.flags import spell
from tspmg_neo4j.database.describing import options as view_options
from tspmg_neo4j.database.storing.options import LoadOptions
from tspmg_neo4j.options import changes, complete, findings, mining, tracing
from tspmg_neo4j.reading import options as graph_options
from tspmg_neo4j.report.wording import COLUMNS

PAGE = Path(__file__).with_name("reference.md")
KEYWORDS = Path(__file__).parents[1] / "tspmg_neo4j" / "keywords.py"
MODELS = (
    vars(mining)
    | vars(changes)
    | vars(complete)
    | vars(tracing)
    | vars(findings)
    | vars(view_options)
    | vars(graph_options)
    | {"LoadOptions": LoadOptions, "ExploreOptions": tspmg.ExploreOptions, "WorkerOptions": tspmg.WorkerOptions}
)
# The sets of options in the order of the reference, each with its opening or else its docstring's. Any others follow.
OPTION_SETS = {
    "SequenceOptions": "Every question takes these: see [concepts](concepts.md#which-sequences-count).",
    "PatternOptions": "For the questions that search. A graph with positions has its own `length`.",
    "MineOptions": "The options of `mine` and `estimate`.",
    "DiscoverOptions": "The options of `discover`.",
    "ThemeOptions": None,
    "CompleteOptions": None,
    "CompareOptions": "The options of `compare`, which refuses `rank_by`.",
    **dict.fromkeys(f"{name}Options" for name in ("Trend", "Count", "Support", "Explain", "Match", "Feature")),
    **dict.fromkeys(f"{name}Options" for name in ("Position", "View", "Cypher", "Load")),
    **dict.fromkeys(f"{name}Options" for name in ("Read", "Frame", "File", "Text")),
}
# Where rows have a column → the columns.
COLUMN_PLACES = {
    "always": ("rank", "pattern", "text", "support", "frequency", "low", "high", "lift", "confidence"),
    "if sampled": ("hits",),
    "`mine`, if sampled": ("certain",),
    "if ranked by it": ("leverage",),
    "`discover`": (
        *("hop_lifts", "hop_lifts_low", "hop_lifts_high", "reverse_frequency", "reverse_lift"),
        *("paths", "top_vertex", "top_share", "top_position"),
    ),
    "`discover`, `compare`, `trend`, `complete`": ("z",),
    "`compare`, `trend`, `complete`": ("within_chance",),
    "`compare`": ("before", "before_lift", "difference"),
    "`compare`, if sampled": ("difference_low", "difference_high"),
    "`trend`": ("slope", "series", "series_low", "series_high", "series_lift"),
    "`discover`, if ranked by it": ("asymmetry",),
    "`themes`": ("items",),
    "`trend`, if sampled": ("slope_low", "slope_high"),
}
ARGUMENTS = ("length", "k", "above", "limit")  # options that the functions name themselves
LIMITS = {
    "MAX_LENGTH": "`length`",
    "MAX_ROWS": "`k`, and the rows of a result",
    "MAX_DISCOVERIES": "`k` of `discover` and `complete`, and `examples` of `explain`",
    "MAX_SAMPLES": "`samples`, given or derived from `epsilon`",
    "MAX_TRANSACTION_ITEMS": "Items in one transaction",
    "MAX_INCLUDED_ITEMS": "Items in `include_items`",
    "MAX_BASELINE_SEQUENCES": 'Sequences that `method="baseline"` lists',
    "MAX_CONCURRENCY": "`concurrency`",
    "MAX_LISTED_VERTICES": "Paths × positions, where an exact answer needs the paths listed",
    "MAX_UNFOLDED": "Edges and transactions that are copied around cycles, for an exact answer beyond 3 hops",
    "MAX_TRIANGLES": "Directed triangles, for an exact answer at 3 hops",
    "MAX_CANDIDATES": "Patterns that one search may hold, and that `count_patterns` may count",
    "MAX_PAIRINGS": "Shared transactions, or ranges of time, over all edges, for an exact answer under those rules",
    "MAX_MATCHES": "Paths that `matches` lists",
    "MAX_LINKED_NODES": "`top` of `link`, and the nodes that one item is linked to",
    "MAX_LINKS": "Links of one run",
    "MAX_PATH_CHARACTERS": "Characters in a view's path, or in a fragment",
    "MAX_FRAGMENT_RELATIONSHIPS": "Relationships in one hop or fragment",
    "MAX_VIEW_NAMES": "Properties in `items_property`, and bounds of one property in `bands`",
    "MAX_FRAGMENT_MATCHES": "Matches of a hop or fragment of several relationships",
    "MAX_HIERARCHY_DEPTH": "Parents in a row above an item, in `broader`",
    "MAX_ANCESTORS": "Pairs of an item and one of its ancestors",
    "MAX_PLACEMENTS": "Ways to place the included items",
}


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def summary(thing):
    return " ".join((inspect.getdoc(thing) or "").partition("\n\n")[0].split())


def call(name, function):
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    return [f"`{name}{inspect.Signature(bare)}`".replace("'", '"'), summary(function)]


def functions(module=None):
    holder = getattr(tspmg, module) if module else tspmg
    members = {name: getattr(holder, name) for name in holder.__all__}
    return table(["function", "what it does"], [call(*pair) for pair in members.items() if inspect.isfunction(pair[1])])


def methods(owner, *names):
    return table(["method", "what it does"], [call(name, getattr(getattr(tspmg, owner), name)) for name in names])


def errors():
    kinds = [(name, getattr(tspmg, name)) for name in tspmg.__all__ if name.endswith("Error")]
    return table(["error", "when"], [[f"`{name}`", summary(kind)] for name, kind in kinds])


def option_sets():
    """Write a section for each public set of options, with only what it adds to the one that it extends."""
    public = {name: getattr(tspmg, name) for name in tspmg.__all__ if name.endswith("Options")}
    models = {name: MODELS[name] for name in OPTION_SETS} | public
    sections = []
    for name, model in models.items():
        base = next((base for base in model.__mro__[1:] if base in models.values()), None)
        extends = f" [`{base.__name__}`](#{base.__name__.lower()}) apply too." if base else ""
        sections.append(f"### `{name}`\n\n{OPTION_SETS.get(name) or summary(model)}{extends}\n\n{fields(model, base)}")
    return "\n".join(sections)


def fields(model, base):
    """List the options of `model`, less those that `base` has with the same default."""
    known = {name: field.default for name, field in base.model_fields.items()} if base else {}
    rows = []
    for name, field in model.model_fields.items():
        if name in known and known[name] == field.default:
            continue
        kinds = [kind for kind in (field.annotation, *get_args(field.annotation)) if get_origin(kind) is Literal]
        choices = "".join(f" One of {', '.join(f'`{choice}`' for choice in get_args(kind))}." for kind in kinds)
        default = "required" if field.is_required() else "" if field.default in (None, ()) else f"`{field.default}`"
        changed = name in known and base.model_fields[name].description == field.description
        rows.append([f"`{name}`", default, "Only the default differs." if changed else field.description + choices])
    return table(["option", "default", "meaning"], rows)


def commands():
    """List each command with the flags that neither a model nor the table of shared flags accounts for."""
    told = {name for model in MODELS.values() for name in getattr(model, "model_fields", ())}
    told |= {flag.name for flag in (*sources.SOURCE, *output.OUTPUT)}
    rows = []
    for name, command in cli.tspmg.commands.items():
        arguments = "".join(f" {each.name.upper()}" for each in command.params if each.param_type_name == "argument")
        own = [each for each in command.params if each.param_type_name == "option" and each.name not in told]
        flags = ", ".join(f"`{spell(flag.name)}`" for flag in own if not flag.name.startswith(("before_", "after_")))
        rows.append([f"`tspmg {name}{arguments}`", command.get_short_help_str(limit=200), flags])
    return table(["command", "what it does", "flags of its own"], rows)


def shared_flags():
    modelled = view_options.ViewOptions.model_fields | graph_options.FileOptions.model_fields
    flags = {flag.name: flag for flag in (*sources.SOURCE, *output.OUTPUT) if flag.name not in modelled}
    return table(["flag", "meaning"], [[f"`{spell(name)}`", flag.help] for name, flag in flags.items()])


def columns():
    places = {key: place for place, keys in COLUMN_PLACES.items() for key in keys}
    assert places.keys() == tspmg.Row.__annotations__.keys(), "say in docs/generate.py where each column is"
    printed = COLUMNS | {"pattern": ("", None, "The itemsets, as a tuple of tuples of items.")}
    rows = [[f"`{key}`", place, printed[key][0], printed[key][2]] for key, place in places.items()]
    return table(["column", "where", "printed as", "meaning"], rows)


def stated_limits():
    stated = [name for name in vars(limits) if name.isupper()]
    assert not {*stated} - {*LIMITS}, "describe each limit in docs/generate.py"
    return table(["what", "at most"], [[LIMITS[name], f"{getattr(limits, name):,}"] for name in stated])


def regenerated():
    """Return the page, with what stands between `<!-- FUNCTION ARGUMENT… -->` and `<!-- end -->` written afresh."""

    def fill(region):
        name, *arguments = region[1].split()
        return f"<!-- {region[1]} -->\n{globals()[name](*arguments)}\n<!-- end -->"

    return re.sub(r"<!-- ([\w ]+) -->\n.*?<!-- end -->", fill, PAGE.read_text(encoding="utf-8"), flags=re.DOTALL)


def typed(field):
    """Write the type that a caller may give for a field. `None` always gives the default, or lifts it."""
    kinds = get_args(field.annotation) if get_origin(field.annotation) in (Union, UnionType) else [field.annotation]
    written = [
        re.sub(r"<class '|'>|typing\.|collections\.abc\.", "", repr(kind)).replace("'", '"')
        for kind in kinds
        if kind is not NoneType
    ]
    text = (field.json_schema_extra or {}).get("accepts") or " | ".join(written).replace(
        "tuple[str, ...]", "str | Iterable[str]"
    )
    return f"Required[{text}]" if field.is_required() else f"{text} | None"


def keywords():
    """Return the module that lets editors and mypy see the options behind each `**options`."""
    classes, known = [], {}
    for name, model in MODELS.items():
        if (
            name.endswith("Options")
            and name != "WorkerOptions"
            and (name in tspmg.__all__ or name in ("SequenceOptions", "PatternOptions"))
        ):
            fields = {
                key: typed(field)
                for key, field in model.model_fields.items()
                if key not in ARGUMENTS and (name, key) != ("FeatureOptions", "at")
            }
            base = max(
                (base for base in known if known[base].items() <= fields.items()),
                key=lambda b: len(known[b]),
                default="",
            )
            known[name := name.replace("Options", "Keywords")] = fields
            own = [f"    {key}: {kind}\n" for key, kind in fields.items() if key not in known.get(base, ())]
            classes.append(f"class {name}({base or 'TypedDict'}, total=False):\n{''.join(own) or '    pass' + chr(10)}")
    body = "\n\n".join(classes)
    modules = {"collections.abc": ["Iterable", "Mapping", "Sequence"], "datetime": ["timedelta"], "pathlib": ["Path"]}
    modules["typing"] = ["Any", "Literal", "Required", "TypedDict"]
    used = {module: [name for name in names if re.search(rf"\b{name}\b", body)] for module, names in modules.items()}
    imports = "".join(f"from {module} import {', '.join(names)}\n" for module, names in used.items() if names)
    summary = (
        "The options behind each `**options`, for editors and mypy. docs/generate.py writes this from their models."
    )
    return f'"""{summary}"""\n\n{imports}\n\n{body}'


if __name__ == "__main__":
    KEYWORDS.write_text(keywords(), encoding="utf-8")
    PAGE.write_text(regenerated(), encoding="utf-8")
