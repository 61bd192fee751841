"""The games' rules again, in other shapes. Nothing here imports from `games`."""
