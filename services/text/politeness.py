"""The words that may come before the verb of an order, as in "do you think you could just"."""

ASKING = (
    r"(?:(?:(?:can|could|would|will) (?:you|u)(?: mind)?(?: if I asked you to)?|"
    r"you (?:should|could|can)|I(?:'d| would)? (?:want|need|like) you to|why don't you|"
    r"(?:any chance|do you think|I(?:'d| would) (?:\w+ it|be \w+) if|it(?:'d| would) be \w+ if|"
    r"I (?:wonder|was wondering) if) you(?: could| can| would|'d)|how about you|are you able to|"
    r"is it possible (?:for you )?to|(?:do you )?mind|help me|do me a favou?r|be a dear|"
    r"feel free to|make sure you|let's|please|kindly|just|quickly|maybe|go ahead|go|try(?: to)?|"
    r"and|so|now|hey|ok|okay|yes|yeah|deskmate|also|actually|then|well|oh)[ ,]+)*"
)
