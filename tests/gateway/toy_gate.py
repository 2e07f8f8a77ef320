"""A gate that nothing in the source knows of: it masks a code name, and refuses shouting."""

from stipule import Edit, Finding, Gate, Review


class Manners(Gate):
    name = "manners"

    def review(self, text, context):
        if text.isupper():
            return Review("retry", [Finding("SHOUTING", "error", "Do not shout", 0, len(text))])
        if (at := text.find("Falcon")) < 0:
            return Review("deliver")
        found = Finding("CODE_NAME", "warning", "This is a code name", at, at + 6)
        return Review("deliver", [found], [Edit(at, at + 6, "CODE_NAME", "Falcon", "it")])


MANNERS = Manners()
