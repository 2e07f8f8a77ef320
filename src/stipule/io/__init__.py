"""Users' files go in, however they were saved; text, rows and records come out."""
