"""The languages that have a Piper voice by default, under Whisper's codes for them."""

from typing import NamedTuple


class Language(NamedTuple):
    name: str
    voice: str


LANGUAGES = {
    "ar": Language("Arabic", "ar_JO-kareem-medium"),
    "ca": Language("Catalan", "ca_ES-upc_ona-medium"),
    "cs": Language("Czech", "cs_CZ-jirka-medium"),
    "da": Language("Danish", "da_DK-talesyntese-medium"),
    "de": Language("German", "de_DE-thorsten-medium"),
    "en": Language("English", "en_US-ljspeech-medium"),
    "es": Language("Spanish", "es_ES-davefx-medium"),
    "fa": Language("Persian", "fa_IR-amir-medium"),
    "fi": Language("Finnish", "fi_FI-harri-medium"),
    "fr": Language("French", "fr_FR-siwis-medium"),
    "hi": Language("Hindi", "hi_IN-pratham-medium"),
    "hu": Language("Hungarian", "hu_HU-anna-medium"),
    "it": Language("Italian", "it_IT-paola-medium"),
    "nl": Language("Dutch", "nl_NL-pim-medium"),
    "no": Language("Norwegian", "no_NO-talesyntese-medium"),
    "pl": Language("Polish", "pl_PL-gosia-medium"),
    "pt": Language("Portuguese", "pt_BR-faber-medium"),
    "ro": Language("Romanian", "ro_RO-mihai-medium"),
    "ru": Language("Russian", "ru_RU-irina-medium"),
    "sk": Language("Slovak", "sk_SK-lili-medium"),
    "sv": Language("Swedish", "sv_SE-nst-medium"),
    "tr": Language("Turkish", "tr_TR-dfki-medium"),
    "uk": Language("Ukrainian", "uk_UA-ukrainian_tts-medium"),
    "vi": Language("Vietnamese", "vi_VN-vais1000-medium"),
    "zh": Language("Chinese", "zh_CN-huayan-medium"),
}
