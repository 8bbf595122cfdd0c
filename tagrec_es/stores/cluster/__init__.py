"""The cluster store: one Elasticsearch or OpenSearch index for each namespace."""
