"""Call a module's functions in a child process. It needs only the standard library.

The parent writes a line to the child's stdin: `[function, arguments]` as JSON, or "cancel". The
child adds lines of JSON to a file, which the parent polls, so the parent needs no thread and never
has to block. Arrays travel as files. The child ends when its stdin closes, so it ends with its
parent, however that ends.

A call gives any number of `{"progress", "text"}` events, and then one reply:

    {"value": ...}              what the function returned; null if it was cancelled
    {"refusal": message}        it raised an AissrError, and the child is well
    {"fault": message}          it raised something else; "missing" names a module that is absent
"""

EVENTS = "events"
CANCEL = "cancel"
