"""Markdown, as an independent parser reads it."""

from itertools import pairwise

from markdown_it import MarkdownIt


def parse(page):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(page)


def words(token):
    return "".join(child.content for child in token.children)


def shape(page):
    """The structure of a page, without its text."""
    tokens = parse(page)
    inline = [child for token in tokens for child in token.children or ()]
    return [token.type for token in (*tokens, *inline) if token.type != "text"]


def sections(page):
    """By heading, the table rows (as lists), paragraphs and code blocks under it."""
    found = {}
    tokens = parse(page)
    for before, token in pairwise(tokens):
        if before.type == "heading_open":
            section = found[words(token)] = []
        elif token.type == "tr_open":
            section.append([])
        elif before.type in ("th_open", "td_open"):
            section[-1].append(words(token))
        elif token.type == "inline":
            section.append(words(token))
        elif token.type == "fence":
            section.append(token.content)
    return found
