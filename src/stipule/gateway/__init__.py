"""The HTTP gateway. Requests for a model go in; only replies that keep their contract come out.

`app` lays out the routes, behind `guard`. `completions` and `chat` build an `exchange`, which
drives one enforcement loop for each choice against the `upstream`, and reports every attempt to
`metrics` and the `audit_log`. `checking` and `workshop` need no model. All of it is the extra
`serve`, so nothing is imported here.
"""
