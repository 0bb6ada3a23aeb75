"""A gallery over HTTP, with a page for the browser's camera. It needs palmcore[serve]."""

from palmcore.service.app import create_app
from palmcore.service.settings import Settings

__all__ = ["Settings", "create_app"]
