"""Messages for people, which a child process words and sends through Apprise.

Nothing here imports the database's code, so that the process is small and starts quickly.
"""
