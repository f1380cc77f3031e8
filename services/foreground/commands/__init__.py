"""From what the user said to an action: a classifier picks the kind and code fills the slots."""
