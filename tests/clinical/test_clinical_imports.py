"""Users' rule files that build on the gate's rules keep working."""

from pathlib import Path

import pytest

import stipule

CODES = (Path(__file__).parent / "cases" / "released-codes.txt").read_text().splitlines()[1:]
FILES = ("absolutes", "mentions", "figures", "gate")
TEXT = "Never skip a dose. Zinc cures colds."


def imports(*files):
    return "".join(f'import builtin "clinical/{name}"\n' for name in files)


def test_the_absolutes_warn_in_a_users_mode():
    rules = stipule.loads(imports("absolutes") + "mode leaflet { use absolutes }")
    result = rules.check(TEXT, "leaflet")
    assert result.valid
    assert [finding.code for finding in result.findings] == ["ABSOLUTE_CURES"]


@pytest.mark.parametrize(("level", "findings"), [("error", ["ABSOLUTE_CURES"]), ("off", [])])
def test_every_released_code_can_be_set(level, findings):
    settings = "\n".join(f"set {code} to {level}" for code in CODES)
    rules = stipule.loads(imports("absolutes") + f"mode leaflet {{ use absolutes\n{settings} }}")
    result = rules.check(TEXT, "leaflet")
    assert [finding.code for finding in result.findings] == findings
    assert result.valid == (not findings)


def test_the_files_can_be_imported_together():
    source = """import builtin "common"
    mode leaflet {
      use absolutes, complete_reply
      error NAMES_A_DRUG { forbid drug message "A drug" }
      error HAS_A_SAMPLE { forbid sample message "A sample" }
    }"""
    rules = stipule.loads(imports(*FILES) + source)
    result = rules.check("Aspirin worked in 12 of 40 patients.", "leaflet")
    assert {finding.code for finding in result.findings} == {"NAMES_A_DRUG", "HAS_A_SAMPLE"}


def test_the_gates_mode_can_be_extended():
    source = "mode strict extends clinical-gate { set ABSOLUTE_CURES to error }"
    assert not stipule.loads(imports("gate") + source).check(TEXT, "strict").valid
