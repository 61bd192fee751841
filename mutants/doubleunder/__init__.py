"""Mutation testing for pytest projects."""
