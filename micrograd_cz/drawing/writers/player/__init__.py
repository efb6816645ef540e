"""The HTML player: one offline page with one scene and per-step state."""
