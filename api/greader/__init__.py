"""The Google Reader API, as apps speak it to FreshRSS."""

from flask import Flask

from models.database import Database


def register(app: Flask, db: Database) -> None:
    """Mount the routes."""
