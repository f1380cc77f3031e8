"""The answering end of the page's calls, in `audio` and `vision`."""
