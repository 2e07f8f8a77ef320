"""A reply and the places where its fixes apply go in; edits and the mended text come out."""
