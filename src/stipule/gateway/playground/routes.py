"""The routes behind the playground. They are the page's own, and may change with it."""

import asyncio
import json
import os
import sys
from typing import Any

from stipule.gateway.call import JSON, Call
from stipule.gateway.errors import ApiError
from stipule.gateway.playground import sandbox
from stipule.gateway.routes.chat_prompt import text_field
from stipule.gateway.services import Services
from stipule.runtime.errors import wrong_type

_MOST_CHILDREN = 2
# All that Python needs to start. The keys stay behind.
_INHERITED = ("HOME", "LD_LIBRARY_PATH", "PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")


async def setup(services: Services, call: Call) -> None:
    """List the modes, each with the replies that its rules give as bad examples."""
    policy = services.policy.current
    examples = {
        name: [
            {"code": rule.code, "text": failing[0].text}
            for rule in policy.rules._mode(name).spec.rules
            if (failing := [each for each in rule.examples if _fails_unaided(*each)])
        ]
        for name in policy.rules.modes
    }
    editable = services.settings.edit_rules
    await call.answer({"examples": examples, "mode": policy.usual_mode, "editable": editable})


def _fails_unaided(passes: bool, text: str, _: int, *options: object) -> bool:
    return not passes and bool(text.strip()) and all(option is None for option in options)


def _reply(record: dict[str, Any]) -> tuple[str, str]:
    if not isinstance(text := record.get("text"), str):
        raise wrong_type("text", "a string", text)
    return text, text_field(record, "mode")


async def try_served_rules(services: Services, call: Call) -> None:
    """Try a reply on the rules in force. Drafts are no traffic, so nothing is counted."""
    text, mode = _reply(await call.record())
    policy = services.policy.current
    await call.answer(
        await asyncio.to_thread(sandbox.try_reply, policy.rules, text, mode, policy.facts)
    )


class Workshop:
    """Tries a page's own rules, each time in a new process that can be killed."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(_MOST_CHILDREN)
        self._last_compiled: dict[str, bytes] = {}

    async def try_sent_rules(self, services: Services, call: Call) -> None:
        """Answer with the findings and the fix, or with the compiler's diagnostics."""
        if not services.settings.edit_rules:
            raise ApiError(403, "editing_off", "editing rules is off here; pass --edit-rules")
        record = await call.record()
        text, mode = _reply(record)
        if not isinstance(source := record.get("source"), str):
            raise wrong_type("source", "a string", source)
        asked = json.dumps({"source": source, "text": text, "mode": mode}).encode()
        await call.while_connected(self._answer(call, source, asked))

    async def _answer(self, call: Call, source: str, asked: bytes) -> None:
        async with self._places:
            output = await run_child(asked + b"\n" + self._last_compiled.get(source, b""))
        if output is None:
            limits = f"{sandbox.SECONDS} seconds and {sandbox.MEMORY_BYTES >> 20} MB"
            message = f"these rules went over the playground's limits of {limits}"
            raise ApiError(422, "rules_too_costly", message)
        outcome, _, compiled = output.partition(b"\n")
        self._last_compiled = {source: compiled}
        await call.respond(outcome, JSON)


async def run_child(asked: bytes, seconds: float = sandbox.SECONDS) -> bytes | None:
    """Give the output of one child, or None if it broke a limit."""
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-B", "-m", sandbox.__name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env={name: os.environ[name] for name in _INHERITED if name in os.environ},
    )
    try:
        output, _ = await asyncio.wait_for(child.communicate(asked), seconds)
    except TimeoutError:
        return None
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    return output if child.returncode == 0 else None
