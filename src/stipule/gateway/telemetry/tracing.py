"""OpenTelemetry's spans, where its own environment variables ask for them. They hold no text."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.util import find_spec
from typing import Any

from stipule.runtime.errors import missing_extra

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
_UNTRACED = nullcontext()
_log = logging.getLogger("stipule")


class Tracing:
    """Does nothing."""

    is_on = False

    def start(self) -> None:
        """Begin to export, in the process that serves."""

    def stop(self) -> None:
        """Send what is left."""

    def span(
        self, name: str, kind: str = "INTERNAL", parent: Mapping[str, str] | None = None
    ) -> AbstractContextManager[object]:
        """Open a span, below the current one or the one that a request's headers name."""
        return _UNTRACED

    def note(self, attributes: Mapping[str, Any], failed: bool = False) -> None:
        """Describe the current span."""

    def inject(self, headers: dict[str, str]) -> None:
        """Name the current span in a request's headers."""


class _Exporting(Tracing):
    is_on = True

    def __init__(self, exporter: str) -> None:
        from opentelemetry import propagate, trace

        self._exporter, self._trace, self._propagate = exporter, trace, propagate

    def start(self) -> None:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter

        os.environ.setdefault("OTEL_SERVICE_NAME", "stipule")
        exporter = ConsoleSpanExporter() if self._exporter == "console" else OTLPSpanExporter()
        self._provider = TracerProvider(resource=Resource.create())
        self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("stipule")

    def stop(self) -> None:
        self._provider.shutdown()

    @contextmanager
    def span(
        self, name: str, kind: str = "INTERNAL", parent: Mapping[str, str] | None = None
    ) -> Iterator[None]:
        context = None if parent is None else self._propagate.extract(parent)
        # An exception's message may quote a reply, so only its type is kept.
        with self._tracer.start_as_current_span(
            name,
            context,
            self._trace.SpanKind[kind],
            record_exception=False,
            set_status_on_exception=False,
        ):
            try:
                yield
            except Exception as error:
                self.note({"error.type": getattr(error, "kind", type(error).__name__)}, True)
                raise

    def note(self, attributes: Mapping[str, Any], failed: bool = False) -> None:
        span = self._trace.get_current_span()
        span.set_attributes(
            {name: value for name, value in attributes.items() if value is not None}
        )
        if failed:
            span.set_status(self._trace.StatusCode.ERROR)

    def inject(self, headers: dict[str, str]) -> None:
        self._propagate.inject(headers)


def tracing_from_environment() -> Tracing:
    """Trace if an exporter or an endpoint is named."""
    usual = "otlp" if any(map(os.environ.get, _ENDPOINTS)) else "none"
    exporter = os.environ.get("OTEL_TRACES_EXPORTER") or usual
    if exporter == "none" or os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return Tracing()
    try:
        is_installed = find_spec("opentelemetry.exporter.otlp.proto.http") is not None
    except ModuleNotFoundError:
        is_installed = False
    # A platform may set these for every program, so they never stop the start.
    if not is_installed:
        _log.warning("No spans are sent: %s", missing_extra("tracing", "otel"))
    elif exporter not in ("otlp", "console"):
        _log.warning("No spans are sent: OTEL_TRACES_EXPORTER must be otlp, console or none")
    else:
        return _Exporting(exporter)
    return Tracing()
