"""From an image file to straight staves."""
