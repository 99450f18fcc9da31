"""Subscriptions at WebSub hubs, which tell when a feed has changed."""
