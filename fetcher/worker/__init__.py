"""The long-running process.

One thread claims sources and jobs and minds the hosts (`loop`), a pool makes the requests and reads
the replies (`pool`), one thread commits attempts in batches (`recorder`), and one prunes and
watches for outages (`maintenance`).
"""
