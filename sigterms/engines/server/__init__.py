"""Elasticsearch and OpenSearch as a whole engine."""
