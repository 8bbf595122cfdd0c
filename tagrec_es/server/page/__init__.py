"""The page for people, and the routes that only it needs."""

from __future__ import annotations

from fastapi import FastAPI

from tagrec_es.server.service import Service


def add_routes(app: FastAPI, service: Service) -> None:
    """Add the page's routes to the application."""
