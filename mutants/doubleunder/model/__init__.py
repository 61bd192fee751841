"""Holds plain data, and the decisions that are made from it alone. Nothing here reads or writes anything."""
