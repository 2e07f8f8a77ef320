from stipule.protocols.chat_completions.choices import without_echoes


def test_a_providers_own_copies_of_the_text_are_dropped():
    kept = {"id": "a", "usage": {"reasoning_tokens": 3}, "filters": {"text": {"filtered": False}}}
    echoes = {"output_text": "x", "message": "x", "reasoning_details": [{"text": "x"}]}
    own = {"provider": {"reasoning_content": "x", "region": "eu"}}
    assert without_echoes(kept | echoes | own, ()) == kept | {"provider": {"region": "eu"}}
    assert without_echoes(echoes, ["output_text"]) == {"output_text": "x"}
