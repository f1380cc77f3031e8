"""The languages that can be named, and Whisper's codes for them."""

from services.text.patterns import pattern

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


def code_of(name: str) -> str | None:
    return _CODES.get(name.casefold())
