"""Readers for the files and options that people give us."""
