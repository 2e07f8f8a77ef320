"""The language server: an editor's buffers go in; marks, hovers and edits come out.

`server` speaks the protocol. A request needs only syntax trees and scopes, and is answered at once.
`publisher` marks a file in two steps beside that: the compiler's `checks` in a thread, and then the
`slow_checks`, which need Hyperscan, in a process.
"""
