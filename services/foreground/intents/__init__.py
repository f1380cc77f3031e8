"""The intent classifier: is a turn for a tool, ordinary conversation, or something unsupported?"""
