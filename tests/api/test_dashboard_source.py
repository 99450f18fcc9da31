"""Checks of the dashboard's JavaScript that need neither Node nor a browser."""

import re
from graphlib import CycleError, TopologicalSorter
from posixpath import dirname, normpath

import pytest
from graphql import GraphQLError, NoUndefinedVariablesRule, parse, specified_rules, validate

from api.graphql.schema import schema
from tests.support.processes import ROOT

STATIC = ROOT / "api/dashboard/static"
SOURCES = {str(file.relative_to(STATIC)): file.read_text() for file in STATIC.rglob("*.js")}
IMPORT = re.compile(r"""\b(?:from|import)\s*\(?["'](\.[^"']+)["']""")
COMMENT = re.compile(r"^\s*(?://|/\*|\*).*", re.MULTILINE)
# A string is found by how it starts, so the rest of the language needs no parsing.
OPERATION = re.compile(
    r"""(["'`])(\s*(?:(?:query|mutation|subscription)(?:\s+\w+)?\s*[({]|\{\s*[\w$]).*?)(?<!\\)\1""",
    re.DOTALL,
)
PLACEHOLDER = re.compile(r"\$\{([^}]*)\}")
# state/marks.js joins any number of such fields into one mutation. Each is checked by itself.
BATCHED_FIELD = re.compile(r"`(\w+\$\{n\}: .*?)`")
BATCH = 'mutation(${declared}) { ${fields.join(" ")} }'
BATCH_VALUES = {"n": "0", "change": "read: true, starred: true", "value": "1"}
# Two screens ask for the fields that start the rows of a table, which is a constant of theirs.
TABLES = {'Object.keys(FIGURES).join(" ")': "FIGURES", 'NAMES.join(" ")': "(?:NUMBERS|SWITCHES)"}


def imports(sources, file):
    return [normpath(f"{dirname(file) or '.'}/{path}") for path in IMPORT.findall(sources[file])]


def constant(sources, file, name):
    """Return the text of a constant that the file defines or imports."""
    if name in TABLES:
        rows = re.findall(rf"^const {TABLES[name]} = .$(.*?)^.;", sources[file], re.M | re.S)
        return " ".join(re.findall(r'^  (?:\[")?(\w+)', "".join(rows), re.MULTILINE))
    for place in [file, *imports(sources, file)]:
        start = "const" if place == file else "export const"
        definition = rf"""{start} {re.escape(name)} =\s*(?:(\d+)|(["`])(.*?)(?<!\\)\2);"""
        if found := re.search(definition, sources[place], re.DOTALL):
            return found[1] or resolved(sources, place, found[3])
    raise GraphQLError(f"${{{name}}} is not a constant")


def resolved(sources, file, text):
    return PLACEHOLDER.sub(lambda found: constant(sources, file, found[1]), text)


def operations(source):
    return [text for _, text in OPERATION.findall(COMMENT.sub("", source))]


def graphql_faults(sources, file):
    rules = [rule for rule in specified_rules if rule is not NoUndefinedVariablesRule]
    for text in operations(sources[file]):
        try:
            if text == BATCH:
                fields = " ".join(BATCHED_FIELD.findall(sources[file]))
                fields = PLACEHOLDER.sub(lambda found: BATCH_VALUES[found[1]], fields)
                yield from validate(schema._schema, parse(f"mutation {{ {fields} }}"), rules)
            else:
                yield from validate(schema._schema, parse(resolved(sources, file, text)))
        except GraphQLError as error:
            yield error


def check_for_cycles(sources):
    TopologicalSorter({file: imports(sources, file) for file in sources}).prepare()


def test_every_graphql_string_fits_the_schema():
    faults = [f"{file}: {fault}" for file in SOURCES for fault in graphql_faults(SOURCES, file)]
    assert faults == []


def test_every_file_that_names_its_own_query_is_checked():
    asks = re.compile(r"""(?<!locks\.)\b(?:request|asking|pagedList|subscribe)\((?!query\b)""")
    assert [
        f for f, source in SOURCES.items() if asks.search(source) and not operations(source)
    ] == []


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [
        ("offline/leaving.js", "{ logout }", "{ logOut }"),
        ("state/session.js", "isAdmin", "isAdmim"),  # a constant that other files take in
        ("screens/reading/timeline.js", "commentLink", "commentsLink"),
        ("screens/admin/settings.js", "keepStarredPages", "keepStaredPages"),
        ("state/listening.js", "changed(first", "changed(frist"),
        ("state/marks.js", "seconds: ${value}", "second: ${value}"),
    ],
)
def test_a_misspelt_name_is_found(file, right, wrong):
    sources = SOURCES | {file: SOURCES[file].replace(right, wrong)}
    assert any(any(graphql_faults(sources, name)) for name in (file, "main.js"))


def test_no_modules_import_each_other():
    check_for_cycles(SOURCES)


def test_a_cycle_through_a_late_import_is_found():
    editor = "screens/views/editor.js"
    with pytest.raises(CycleError):
        check_for_cycles(SOURCES | {editor: 'import { place } from "../../shell/tree.js";'})
