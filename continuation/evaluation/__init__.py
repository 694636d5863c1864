"""The figures of the continuation's page, and a listening test."""
