"""The long-running process.

One thread claims work and minds the hosts (`loop`, `hops`, `politeness`), a pool makes the requests
and parses the replies (`pool`), one thread commits the results in batches (`recorder`), and one
runs the timed chores (`chores`).
"""
