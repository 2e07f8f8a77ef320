"""The public surface. A line may be added to surface.txt, but never changed or removed."""

import inspect
import os
from importlib import import_module

import click
from support import ROOT

from stipule.cli import main
from stipule.gateway import openapi

MODULES = ["stipule", "stipule.clinical", "stipule.grounding", "stipule.authoring"]


def parameters(function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
        optional = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        if parameter.name != "self":
            yield f"({place}: {parameter.name}{optional})"


def described(name, thing):
    yield name
    if inspect.isfunction(thing) or inspect.ismethoddescriptor(thing):
        yield from (name + parameter for parameter in parameters(thing))
    elif inspect.isclass(thing):
        ours = [kind for kind in thing.__mro__ if kind.__module__.startswith("stipule")]
        members = {m for kind in ours for m in (*vars(kind), *getattr(kind, "__annotations__", ()))}
        for member in (member for member in members if not member.startswith("_")):
            yield from described(f"{name}.{member}", getattr(thing, member, None))


def surface():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield from described(f"{module.__name__}.{name}", getattr(module, name))
    context = click.Context(main)
    for name in main.list_commands(context):
        for parameter in main.get_command(context, name).params:
            choices = getattr(parameter.type, "choices", [""])
            for flag in parameter.opts + parameter.secondary_opts:
                yield from (f"stipule {name} {flag} {choice}".strip() for choice in choices)
    for path, methods in openapi.document(["m"])["paths"].items():
        yield from (f"{method.upper()} {path}" for method in methods)


def test_the_surface_is_the_listed_one():
    """STIPULE_UPDATE=1 adds what is new to the list. It removes nothing."""
    path, current = ROOT / "tests" / "surface.txt", set(surface())
    listed = set(path.read_text().splitlines())
    if os.environ.get("STIPULE_UPDATE"):
        listed |= current
        path.write_text("".join(f"{line}\n" for line in sorted(listed)))
    assert sorted(listed - current) == [], "these were public, and must stay"
    assert sorted(current - listed) == [], "these are new; list them if they are meant to be public"
