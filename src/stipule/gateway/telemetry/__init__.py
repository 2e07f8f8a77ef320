"""What an operator is told of requests: metrics, spans, the access log and the audit log."""
