"""The cluster store, which keeps each namespace in one Elasticsearch or OpenSearch index.

`store` implements the protocol from four parts, and each part uses only those before it:

- `connection` sends a request through either client library.
- `search` reads an index.
- `write` changes an index.
- `admin` creates, rebuilds and inspects one.

`documents` and `write_ids` define what the parts exchange through the index.
"""
