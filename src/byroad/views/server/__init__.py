"""The web app and its JSON API."""

from byroad.views.server.app import create_app as create_app
