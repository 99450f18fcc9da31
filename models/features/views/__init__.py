"""Views: named queries, which with actions are rules, and which can be published."""
