"""What stores keep and what they can be asked: ids, text analysis, records, requests and migrations."""
