"""Read a reply. Its scan goes in; what it says of the patient and of each drug comes out.

The rules in `rules/clinical/` find every word. This package only puts their spans in order:
`layout` finds what stands over what, and `stated` the patient's facts. `clauses` and `walk` note
the verdicts on each drug, `roles` weighs them, and `schedules` pairs amounts with frequencies.
"""
