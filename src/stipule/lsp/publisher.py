"""Decide which open files to check and when, and publish their marks."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field

from stipule.grammar.diagnostics import Code
from stipule.lsp.checks import check
from stipule.lsp.marks import Mark, carried_over
from stipule.lsp.mentions import mentions_in
from stipule.lsp.worker import Worker
from stipule.lsp.workspace import File, Snapshot, Workspace, is_rule_file

# A request often follows a keystroke, and goes first. A pause in the typing starts the slow checks.
_YIELD_SECONDS = 0.005
_PAUSE_SECONDS = 0.15

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Checked:
    """The latest marks of one state of a file, and the files on which they depend."""

    file: File
    snapshot: Snapshot
    quick: list[Mark]
    slow: list[Mark] = field(default_factory=list)


class _Queue:
    """Names of files, each once."""

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        self._filled = asyncio.Event()

    def add(self, name: str) -> None:
        self.names[name] = None
        self._filled.set()

    async def wait(self) -> None:
        while not self.names:
            self._filled.clear()
            await self._filled.wait()

    def take(self, preferred: str) -> str:
        name = preferred if preferred in self.names else next(iter(self.names))
        del self.names[name]
        return name


class Publisher:
    """Publishes twice for each change: after the quick checks, and after the slow ones."""

    def __init__(
        self, workspace: Workspace, publish: Callable[[File, list[Mark], Snapshot], None]
    ) -> None:
        self._workspace, self._publish = workspace, publish
        self._checked: dict[str, _Checked] = {}
        self._quick, self._slow = _Queue(), _Queue()
        self._worker = Worker()
        self._edited = self._running_slow = ""

    def changed(self, name: str) -> None:
        """Check a file again if it is open, and then the open files that depend on it."""
        for other in self._workspace.buffers:
            if other != name and self._may_depend(other, name):
                self._quick.add(other)
        if name in self._workspace.buffers:
            self._quick.add(name)
            self._edited = name
        else:
            self._checked.pop(name, None)
        if self._running_slow in (*self._quick.names, name):
            self._worker.abandon_if_slow()

    def _may_depend(self, other: str, name: str) -> bool:
        theirs = self._checked.get(other)
        if theirs is None or name in theirs.snapshot.asked_for:
            return True
        # The change may be the first use of a name that the other file declares.
        return any(mark.code == Code.UNUSED for mark in theirs.quick)

    async def run(self) -> None:
        """Work until cancelled."""
        try:
            self._worker.start()
            await asyncio.gather(self._run_quick(), self._run_slow(), self._parse_ahead())
        finally:
            self._worker.stop()

    async def _run_quick(self) -> None:
        while True:
            await self._quick.wait()
            await asyncio.sleep(_YIELD_SECONDS)
            file = self._workspace.buffers.get(self._quick.take(self._edited))
            if file is None or not is_rule_file(file.name):
                continue
            snapshot = Snapshot(self._workspace)
            try:
                marks = await asyncio.to_thread(check, snapshot, file)
            except Exception:  # a fault of ours on one text must not end the marks for all others
                log.exception("cannot check %s", file.name)
                continue
            if self._workspace.buffers.get(file.name) is file:
                checked = _Checked(file, snapshot, marks)
                if old := self._checked.get(file.name):
                    # Until the slow checks are through, their last marks stay, and do not blink.
                    checked.slow = carried_over(old.slow, old.file.source.text, file.source.text)
                self._checked[file.name] = checked
                self._show(checked)
                self._slow.add(file.name)

    async def _run_slow(self) -> None:
        while True:
            await self._slow.wait()
            await asyncio.sleep(_PAUSE_SECONDS)
            checked = self._checked.get(name := self._slow.take(self._edited))
            if checked is None or not self._is_current(checked):
                continue
            read = checked.snapshot.asked_for & self._workspace.buffers.keys()
            texts = {each: checked.snapshot.file(each).source.text for each in read}
            self._running_slow = name
            marks = await self._worker.check(name, texts)
            if marks is None and self._is_current(checked):  # it may have died before this job
                marks = await self._worker.check(name, texts)
            if self._is_current(checked):
                if marks is None:
                    log.error("the process that runs the examples of %s has ended", name)
                checked.slow = marks or []
                self._show(checked)

    async def _parse_ahead(self) -> None:
        """Parse the workspace in idle moments, so that the first search for references is quick."""
        for name in await asyncio.to_thread(self._workspace.rule_files):
            await asyncio.sleep(_PAUSE_SECONDS if self._quick.names else 0)
            await asyncio.to_thread(self._parse, name)

    def _parse(self, name: str) -> None:
        for file in Snapshot(self._workspace).readable([name]):
            mentions_in(file)

    def _is_current(self, checked: _Checked) -> bool:
        name = checked.file.name
        is_open = self._workspace.buffers.get(name) is checked.file
        return is_open and self._checked.get(name) is checked and name not in self._quick.names

    def _show(self, checked: _Checked) -> None:
        self._publish(
            checked.file,
            sorted(checked.quick + checked.slow, key=lambda m: m[:2]),
            checked.snapshot,
        )
