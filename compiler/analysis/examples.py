"""Lower a `passes` or `fails` clause, with what its `with` says of the request."""

from collections.abc import Sequence

from stipule.compiler.analysis.names import Scope
from stipule.compiler.problems import mistake
from stipule.grammar.diagnostics import Code
from stipule.grammar.syntax import Node, Token
from stipule.runtime.errors import did_you_mean
from stipule.runtime.spec import Example

OWN_OPTIONS = {"finish_reason": "STRING", "references": "STRING"}


def checked_options(options: Sequence[Node], known: dict[str, str]) -> dict[str, Token]:
    """Give each option's value by its name. `known` has the kind of token that each takes."""
    values = {}
    for option in options:
        name, value = option.tokens
        if name.text not in known:
            hint = did_you_mean(name.text, known) or f"the options are {', '.join(known)}"
            raise mistake(name.place, f"unknown option `{name.text}`", hint, code=Code.BAD_OPTION)
        if value.kind != known[name.text]:
            raise mistake(
                value.place,
                f"`{name.text}` takes a {known[name.text].lower()}",
                code=Code.BAD_OPTION,
            )
        values[name.text] = value
    return values


def lower_example(clause: Node, needs: list[str], scope: Scope) -> Example:
    """Lower an example. An option that names a `given` adds a value, and a tool's adds a call."""
    given: dict[str, list[str]] = {}
    calls, others = [], []
    for option in clause.children:
        name, value = option.name, option.tokens[1].text
        found = None if name in OWN_OPTIONS else scope.find("name", name)
        if found and found[0].kind == "given":
            given.setdefault(name, []).append(value)
        elif found and found[0].kind == "tool":
            calls.append((found[0].tokens[-1].text, value))
        elif name == "unknown_tool":
            calls.append((name, value))
        else:
            others.append(option)
    options = checked_options(others, OWN_OPTIONS | dict.fromkeys(needs, "STRING"))
    for name in needs:
        if name not in given:
            hint = f'add `with {name} "…"`, once for each value'
            raise mistake(
                clause.place, f"this example has no value for `{name}`", hint, code=Code.BAD_OPTION
            )
    reason, ids = options.get("finish_reason"), options.get("references")
    return Example(
        passes=clause.keywords[0] == "passes",
        text=clause.name,
        line=clause.place.line,
        finish_reason=reason.text if reason else None,
        references=ids.text.replace(",", " ").split() if ids else None,
        given=given,
        tool_calls=calls,
    )
