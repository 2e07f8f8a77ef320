"""Use an installed wheel as a newcomer would. `.ci/wheel` runs this outside the clone."""

import shutil
import subprocess
import sys
from pathlib import Path

import stipule
from stipule.engines import PortableEngine
from stipule.runtime.builtin import MODES, RULES_FOLDER, builtin_bundle
from stipule.runtime.engine import Engine
from stipule.runtime.errors import StaleBundleError

REPLY = (
    "I have a few minutes before clinic, so let us be quick. The physician glances at the clock."
)
CONTRACT = 'import builtin "pii"\nmode support { use mask_pii }'


def try_the_checks() -> None:
    """`Engine` never rebuilds a bundle, so each must load on this processor as it is."""
    names = {path.stem for path in Path(RULES_FOLDER).glob("*.stipc")}
    assert MODES in names
    for name in names:
        assert Engine(builtin_bundle(name)).modes
    assert [f.code for f in stipule.check(REPLY, "role-play").findings] == ["RP_THIRD_PERSON"]
    assert stipule.check("I have a minute.", "role-play").valid
    patient = {"allergies": ["penicillin"]}
    assert stipule.scrub("Take amoxicillin.", patient=patient).status == "blocked"
    assert not stipule.ground("It costs $35.", ["It costs $30."]).approved


def try_compiling() -> None:
    """Rules need no C compiler, and nor do databases that another Hyperscan refuses."""
    rules = stipule.loads(CONTRACT)
    assert rules.fix("Write to a@example.com.", "support").text == "Write to [email]."
    bundle = builtin_bundle(MODES)
    # A database has its library's version in its second word.
    modes = [m._replace(database=m.database[:4] + bytes(4) + m.database[8:]) for m in bundle.modes]
    foreign = bundle._replace(modes=modes)
    try:
        Engine(foreign)
    except StaleBundleError:
        assert not PortableEngine(foreign).mode("role-play").check(REPLY).valid
    else:
        raise AssertionError("a database of another Hyperscan was loaded")


def try_the_commands() -> None:
    """The report also needs the package's data files."""
    Path("log.jsonl").write_text(f'{{"mode": "role-play", "text": "{REPLY}"}}\n')
    check = subprocess.run(["stipule", "check", "log.jsonl"], capture_output=True, text=True)
    assert (check.returncode, "RP_THIRD_PERSON" in check.stdout) == (1, True), check
    subprocess.run(["stipule", "audit", "log.jsonl", "-o", "audit"], stdout=subprocess.DEVNULL)
    assert "RP_THIRD_PERSON" in Path("audit/report.html").read_text(encoding="utf-8")


if __name__ == "__main__":
    assert not any(map(shutil.which, ("cc", "gcc", "clang", "ld")))
    assert Path(stipule.__file__).is_relative_to(sys.prefix), stipule.__file__
    try_the_checks()
    if "--only-checks" not in sys.argv:
        try_compiling()
        try_the_commands()
