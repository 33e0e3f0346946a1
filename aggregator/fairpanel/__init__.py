"""Soft labels from a balanced panel, and audits of how annotators are selected."""
