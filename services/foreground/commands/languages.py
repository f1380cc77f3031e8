"""Which language the user will speak, as Whisper's code for it."""

from schemas.actions import Translate
from services.foreground.commands.wording import Clarification, pattern

_TABLE = """
afrikaans:af albanian:sq amharic:am arabic:ar armenian:hy assamese:as azerbaijani:az bangla:bn
basque:eu belarusian:be bengali:bn bosnian:bs bulgarian:bg burmese:my cantonese:zh catalan:ca
chinese:zh croatian:hr czech:cs danish:da deutsch:de dutch:nl español:es estonian:et farsi:fa
filipino:tl finnish:fi flemish:nl français:fr french:fr galician:gl georgian:ka german:de greek:el
gujarati:gu haitian:ht hausa:ha hebrew:he hindi:hi hungarian:hu icelandic:is indonesian:id
italian:it japanese:ja kannada:kn kazakh:kk khmer:km korean:ko lao:lo latin:la latvian:lv
lithuanian:lt macedonian:mk malay:ms malayalam:ml maltese:mt mandarin:zh maori:mi marathi:mr
mongolian:mn nepali:ne norwegian:no pashto:ps persian:fa polish:pl portuguese:pt punjabi:pa
romanian:ro russian:ru sanskrit:sa serbian:sr shona:sn sindhi:sd sinhala:si slovak:sk slovenian:sl
somali:so spanish:es swahili:sw swedish:sv tagalog:tl tajik:tg tamil:ta telugu:te thai:th tibetan:bo
turkish:tr ukrainian:uk urdu:ur uzbek:uz vietnamese:vi welsh:cy yiddish:yi yoruba:yo
"""
_CODES = dict(entry.split(":") for entry in _TABLE.split())
LANGUAGE = pattern(rf"\b(?:{'|'.join(_CODES)})\b")
_OUT_OF_ENGLISH = pattern(
    rf"\b(?:translat\w+|interpret\w*|english)\b(?: [\w']+){{0,5}}? (?:in)?to {LANGUAGE.pattern}"
)
_INTO_ENGLISH = pattern(r"\b(?:(?:in)?to english|switch\w* to)\b")
_GIVEN_WORDS = pattern(r"\btranslate:? (?:the (?:word|phrase|sentence)\b|[\"'\u2018\u201c])")


def fill_translate(text: str) -> Translate | Clarification | None:
    """To have given words translated is a question for the model, not a call to interpret."""
    if _GIVEN_WORDS.search(text):
        return None
    if _OUT_OF_ENGLISH.search(text) and not _INTO_ENGLISH.search(text):
        return Clarification("I can only interpret into English.")
    named = LANGUAGE.search(text)
    return Translate(language=_CODES.get(named[0].casefold()) if named else None)
