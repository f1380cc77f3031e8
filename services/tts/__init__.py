"""Turns a reply's text into sound, and says how much of the text was heard."""
