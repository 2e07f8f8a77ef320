# From the clone's top folder: litellm --config examples/litellm/config.yaml --host 127.0.0.1
# The two models answer with a fixed text, so that this runs without a provider.
model_list:
  - model_name: careless
    litellm_params:
      model: openai/any
      api_key: none
      mock_response: We charged 4242 4242 4242 4242.
  - model_name: boastful
    litellm_params:
      model: openai/any
      api_key: none
      mock_response: We guarantee a refund.

guardrails:
  - guardrail_name: support-contract
    litellm_params:
      guardrail: stipule_guardrail.ContractGuardrail
      mode: post_call
      default_on: true
      contract: support
      rules_path: examples/support.stip
