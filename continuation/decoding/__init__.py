"""Running the note model: drafts written to a plan, within what can be played."""
