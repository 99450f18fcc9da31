"""Translating other readers' filters into views."""
