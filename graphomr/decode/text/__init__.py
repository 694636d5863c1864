"""What each word on the page is, by its place and its wording together."""
