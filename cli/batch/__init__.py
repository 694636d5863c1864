"""One thing done to many files, and a record of it from which a second run goes on."""
