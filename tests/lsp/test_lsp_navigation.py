"""Hover, definition, references and rename."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

import stipule

pytestmark = pytest.mark.asyncio(loop_scope="module")

LIBRARY = """## Words that commit us.
terms promise = "guarantee"
terms other = "x"
rules manners {
  ## Keep your voice down.
  error LOUD { forbid /!!+/ }
  error SHRILL { forbid /!!!+/ unless LOUD }
}
"""
MAIN = """import "lib/base.stip"
import builtin "pii"

mode support {
  use manners, mask_pii
  set LOUD to warning
  given account
  tool refund
  block coach
  # A promise in a comment.
  error A {
    forbid promise or card or account or refund.promise or coach
    message "promise {{promise}}: {count promise} \\" {count (\\"a\\" or promise)}"
    fails "promise" with account "1", refund "{}"
  }
}

mode strict extends support {
  let promise = promise outside quote
  error LOUD { forbid promise in sentence }
}
"""
CLOSED = 'import "../lib/base.stip"\r\nmode far { error F { forbid promise } }\r\n'
UNRELATED = 'terms promise = "y"\nmode alone_ { error LOUD { forbid promise } }\n'


@pytest.fixture
def project(editor):
    editor.save("lib/base.stip", LIBRARY)
    editor.save("far away/closed.stip", CLOSED)
    editor.save("unrelated.stip", UNRELATED)
    editor.type("main.stip", MAIN)
    return editor


@pytest.mark.parametrize(
    ("where", "said"),
    [
        (
            "forbid pro|mise or",
            ['terms promise = "guarantee"', "Words that commit us.", "base.stip"],
        ),
        ("set LO|UD", ["error LOUD", "Keep your voice down."]),
        ("or ca|rd", ["pii.stip"]),
        ("in sen|tence", ["Built in. A sentence"]),
        ("for|bid promise or", ["A finding on each"]),
    ],
)
async def test_hover(project, where, said):
    shown = await project.hover("main.stip", where)
    assert all(part in shown for part in said), shown


async def test_there_is_no_hover_in_a_comment_or_on_a_json_key(project):
    assert await project.hover("main.stip", "A pro|mise in a") is None
    assert await project.hover("main.stip", "refund.pro|mise") is None


@pytest.mark.parametrize(
    ("where", "place"),
    [
        ("forbid promise| or", ("base.stip", 2, "promise")),
        ("{count pro|mise}", ("base.stip", 2, "promise")),
        ("= pro|mise outside", ("base.stip", 2, "promise")),
        ("forbid pro|mise in", ("main.stip", 19, "promise")),
        ("use man|ners", ("base.stip", 4, "manners")),
        ("set |LOUD", ("base.stip", 6, "LOUD")),
        ("extends sup|port", ("main.stip", 4, "support")),
        ("with acc|ount", ("main.stip", 7, "account")),
        ('"lib/|base', ("base.stip", 1, "")),
        ('"p|ii"', ("pii.stip", 1, "")),
    ],
)
async def test_definition(project, where, place):
    assert await project.definition("main.stip", where) == [place]


async def test_definition_leads_into_the_built_in_files(project):
    [(file, _, text)] = await project.definition("main.stip", "or ca|rd")
    assert (file, text) == ("pii.stip", "card")
    project.type("b.stip", "mode m extends sales-coach { set SC_HCP_VOICE to off }")
    for where, name in (("sales-|coach", "sales-coach"), ("SC_|HCP", "SC_HCP_VOICE")):
        [(file, _, text)] = await project.definition("b.stip", where)
        assert (file, text) == ("sales-coach.stip", name)


async def test_definition_follows_an_unsaved_buffer(project):
    project.type("lib/base.stip", f"\n\n{LIBRARY}")
    assert await project.definition("main.stip", "use man|ners") == [("base.stip", 6, "manners")]


async def test_navigation_works_in_a_file_that_does_not_parse(project):
    project.type("main.stip", MAIN.replace("or coach", "or (").replace("given", "gvien")[:-3])
    assert "Words that commit us." in await project.hover("main.stip", "forbid pro|mise or")
    assert await project.definition("main.stip", "or acc|ount") == [("main.stip", 7, "account")]


async def test_references_go_by_meaning_and_reach_closed_files(project):
    found = await project.references("main.stip", "forbid pro|mise or", declaration=False)
    lines = [("closed.stip", 2), *(("main.stip", line) for line in (12, 13, 13, 19))]
    assert found == [(*line, "promise") for line in lines]
    assert ("base.stip", 2, "promise") in await project.references("main.stip", "{count |promise")


async def test_rename_keeps_what_the_rules_mean(project):
    changed = await project.rename("main.stip", "forbid pro|mise or", "vow")
    assert changed.keys() == {"base.stip", "main.stip", "closed.stip"}
    assert changed["closed.stip"] == CLOSED.replace("promise", "vow")
    assert [changed["main.stip"].count(name) for name in ("vow", "promise")] == [4, 7]
    project.save("main.stip", changed["main.stip"])
    project.save("lib/base.stip", changed["base.stip"])
    result = stipule.load(project.folder / "main.stip").check(
        "We guarantee it.", "strict", given={"account": "1"}
    )
    assert {finding.code for finding in result.findings} == {"A", "LOUD"}


async def test_a_code_is_renamed_with_the_rules_that_replace_it(project):
    changed = await project.rename("main.stip", "set LO|UD", "NOISY")
    assert changed == {
        "main.stip": MAIN.replace("LOUD", "NOISY"),
        "base.stip": LIBRARY.replace("LOUD", "NOISY"),
    }


async def test_a_mode_and_a_group_are_renamed(project):
    assert await project.rename("main.stip", "mode sup|port", "help-desk") == {
        "main.stip": MAIN.replace("support", "help-desk")
    }
    changed = await project.rename("main.stip", "use man|ners", "tone")
    assert changed["base.stip"] == LIBRARY.replace("manners", "tone")


async def test_a_renamed_tool_still_means_the_same_calls(project):
    changed = (await project.rename("main.stip", "tool re|fund", "payback"))["main.stip"]
    assert 'tool payback = "refund"' in changed
    assert changed.count("refund") == 1


@pytest.mark.parametrize(
    ("where", "new", "reason"),
    [
        ("forbid pro|mise or", "two words", "is no name"),
        ("forbid pro|mise or", "", "is no name"),
        ("forbid pro|mise or", "where", "is a keyword"),
        ("forbid pro|mise or", "sentence", "is a built-in name"),
        ("forbid pro|mise or", "other", r"already in use: .*base\.stip, line 3"),
        ("forbid pro|mise or", "account", r"already in use: .*main\.stip, line 7"),
        ("forbid pro|mise or", "email", "already in use: builtin:packs/pii"),
        ("error |A", "SHRILL", "already in use"),
        ("error |A", "PII_CARD", "already in use"),
        ("mode str|ict", "Support", "already in use"),
        ("or ca|rd", "plastic", "is built in"),
        ("in sen|tence", "phrase", "is built in"),
        ("block co|ach", "notes", "is the tag"),
        ("for|bid", "x", "no name here"),
    ],
)
async def test_a_rename_is_refused(project, where, new, reason):
    with pytest.raises(JsonRpcException, match=reason) as refused:
        await project.rename("main.stip", where, new)
    assert refused.value.code == types.LSPErrorCodes.RequestFailed


async def test_a_rename_that_would_miss_a_use_is_refused(project):
    project.save("far away/closed.stip", CLOSED.replace("forbid", "forbid ? or"))
    with pytest.raises(JsonRpcException, match=r"syntax error first: .*closed\.stip, line 2"):
        await project.rename("main.stip", "forbid pro|mise or", "vow")


async def test_preparing_a_rename_gives_the_whole_name(project):
    project.type("b.stip", "mode help-desk {}")
    asked = types.PrepareRenameParams(**project.at("b.stip", "-de|sk"))
    found = await project.client.text_document_prepare_rename_async(asked)
    assert project.under(project.uri("b.stip"), found) == "help-desk"
