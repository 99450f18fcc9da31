"""Sources handed out through Celery, for deployments that run a broker.

A message holds a ticket (`tickets`) and nothing else. The worker that takes it is
the ordinary one, with another `LeaseProvider`.
"""
