"""What the page is told of a piece, its notation, its analysis and its takes."""
