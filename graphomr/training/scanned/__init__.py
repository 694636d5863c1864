"""Training pages that are real, and labelled from their transcriptions."""
