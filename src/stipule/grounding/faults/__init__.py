"""The checks that compare a claim with one place in the evidence."""

from stipule.grounding.claims import Response
from stipule.grounding.faults.citations import check_citations
from stipule.grounding.faults.comparisons import check_comparisons
from stipule.grounding.faults.flags import check_flags
from stipule.grounding.faults.names import check_names
from stipule.grounding.faults.polarity import check_polarity
from stipule.grounding.faults.values import check_values


def find_faults(response: Response, citations: bool = True) -> None:
    """Give each claim its faults, sure or not."""
    for trace in response.traces:
        if trace.values:
            check_values(trace)
        if response.evidence.flags:
            check_flags(trace)
        check_comparisons(trace)
        check_polarity(trace)
        check_names(trace)
        if citations and trace.sentence.spans("cited"):
            check_citations(trace)
