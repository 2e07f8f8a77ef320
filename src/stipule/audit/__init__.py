"""Logs of replies go in; a folder with findings, a summary and a report comes out.

`logs` cuts the files into batches, `replies` finds the replies in each record, `worker` checks one
batch, an engine maps that function over all of them, and `folder` keeps what comes back. The
`report` is made from the `tally` alone, which holds counts and a few masked `examples`.
"""
