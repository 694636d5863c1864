"""Training pages that are engraved here, so that every symbol has its label."""
