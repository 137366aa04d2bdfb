"""Playing episodes that may raise, crash their process or never end."""
