"""The reply to a request that no tool covers, for each of the classifier's `cannot` labels.

A chat model would often claim to have done it, or make up the figure.
"""

REFUSALS = {
    "messages": "I can't send or read messages, or make calls.",
    "money": "I can't see or change your accounts.",
    "orders": "I can't order, book or track anything.",
    "media": "I can't play or control music or other media.",
    "devices": "I can't control or check devices.",
    "calendar": "I can't reach your calendar, but I can set a reminder.",
    "lists": "I can't keep lists, but I can set a reminder.",
    "sums": "I can't do sums or conversions reliably.",
    "live": "I can't get live information, unless you ask me to search for it.",
    "settings": "I can't change that by voice. The settings are on the page.",
    "watch": "I can't notice that. I can see people come and go, slouching, a raised hand and "
    "exercise repetitions, listen for a phrase, or set a timer.",
    "other": "I can't do that.",
}
