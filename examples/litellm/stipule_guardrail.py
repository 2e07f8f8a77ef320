"""LiteLLM looks for a guardrail's class in a file beside its config."""

from stipule.integrations.litellm import ContractGuardrail

__all__ = ["ContractGuardrail"]
