"""OpenTelemetry's spans, where its own environment variables ask for them. They hold no text."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.util import find_spec
from typing import Any

from stipule.gateway import log
from stipule.runtime.errors import missing_extra

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
_UNTRACED = nullcontext()


class Tracing:
    """Does nothing unless it `is_on`, and imports nothing either."""

    def __init__(self) -> None:
        self._exporter = _named_exporter()
        self.is_on = self._exporter is not None

    @contextmanager
    def exporting(self) -> Iterator[None]:
        """Export from the process that serves, and at the end send what is left."""
        from opentelemetry import propagate, trace
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter

        os.environ.setdefault("OTEL_SERVICE_NAME", "stipule")
        exporter = ConsoleSpanExporter() if self._exporter == "console" else OTLPSpanExporter()
        provider = TracerProvider(resource=Resource.create())
        provider.add_span_processor(BatchSpanProcessor(exporter))
        self._trace, self._propagate = trace, propagate
        self._tracer = provider.get_tracer("stipule")
        try:
            yield
        finally:
            provider.shutdown()

    def span(
        self, name: str, kind: str = "INTERNAL", parent: Mapping[str, str] | None = None
    ) -> AbstractContextManager[object]:
        """Open a span, below the current one or the one that a request's headers name."""
        return self._span(name, kind, parent) if self.is_on else _UNTRACED

    @contextmanager
    def _span(self, name: str, kind: str, parent: Mapping[str, str] | None) -> Iterator[None]:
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

    def note(
        self, standard: Mapping[str, Any] | None = None, failed: bool = False, /, **own: Any
    ) -> None:
        """Describe the current span, in OpenTelemetry's `standard` names and in our `own`."""
        if self.is_on:
            span = self._trace.get_current_span()
            span.set_attributes({f"stipule.{name}": value for name, value in own.items()})
            span.set_attributes(standard or {})
            if failed:
                span.set_status(self._trace.StatusCode.ERROR)

    def inject(self, headers: dict[str, str]) -> None:
        """Name the current span in a request's headers."""
        if self.is_on:
            self._propagate.inject(headers)


def _named_exporter() -> str | None:
    """Trace if an exporter or an endpoint is named."""
    usual = "otlp" if any(map(os.environ.get, _ENDPOINTS)) else "none"
    exporter = os.environ.get("OTEL_TRACES_EXPORTER") or usual
    if exporter == "none" or os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return None
    try:
        is_installed = find_spec("opentelemetry.exporter.otlp.proto.http") is not None
    except ModuleNotFoundError:
        is_installed = False
    # A platform may set these for every program, so they never stop the start.
    if not is_installed:
        log.warning("No spans are sent: %s", missing_extra("tracing", "otel"))
    elif exporter not in ("otlp", "console"):
        log.warning("No spans are sent: OTEL_TRACES_EXPORTER must be otlp, console or none")
    else:
        return exporter
    return None
