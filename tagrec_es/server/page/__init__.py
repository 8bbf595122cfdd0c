"""The owner's page: static files, and the few routes that it needs beside the library's calls.

`assets` serves the files in `static/`, and `routes` adds the routes. Those call `posts` and `private_tags`
for what the screens show, `saving` for changes to one post, `loading` and `downloading` for files, and
`sampling` for the sample.
"""

from tagrec_es.server.page.routes import add_routes

__all__ = ["add_routes"]
