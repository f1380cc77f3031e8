"""Whose turn it is, what is being watched for, and the record of the conversation."""
