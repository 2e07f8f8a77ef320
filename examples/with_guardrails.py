"""Check a contract in a Guardrails AI guard, and take its safe edits."""

from pathlib import Path

from guardrails import Guard

from stipule.integrations.guardrails import KeepsContract

rules = Path(__file__).with_name("support.stip")
guard = Guard().use(KeepsContract("support", rules, on_fail="fix"))
print(guard.validate("We charged 4242 4242 4242 4242.").validated_output)
