"""A word's other forms, such as its plural and its tenses. Pure.

The index holds words as they were written, so a query has to list the forms. We try each ending of
a language on the word, and keep the results that the language's Snowball stemmer gives one stem.
A form that is no word finds nothing, and so does no harm.
"""

import re
from functools import lru_cache

# Only endings that inflect: a stemmer alone would also take "university" for "universe".
ENDINGS = {
    "en": "s es ed ing e y ies ied",
    "da": "e en et er ne ene erne ens ets s",
    "de": "e en er es em n s ern nen",
    "es": "s es o a os as e ar er ir ado ada ados adas ando an en ó aron",
    "fi": "n t a ä en in ssa ssä sta stä lla llä lta ltä lle ksi ja jä jen ien",
    "fr": "s x e es al aux er é ée és ées ent ant ait aient",
    "it": "o a i e are ato ata ati ate ano",
    "nl": "e en s",
    "no": "e a en et er ene s",
    "pl": "a e i o u y ą ę em ie om ów ach ami owi ego ej ych ym",
    "pt": "s es o a os as e ar ado ada ados adas ando am ou",
    "ro": "a e i ă ul ului ii ile ele ilor elor ei",
    "ru": "а я о е ы и у ю ь й ом ем ой ей ов ев ам ям ах ами ями ия ии ию ией ий иям иях иями"
    " ый ая ое ые ого его ому ых их ым им ую ыми ть ет ит ют ят л ла ло ли",
    "sv": "a e en et ar er or arna erna orna s",
}
NORWEGIAN = {"nb": "no", "nn": "no"}
CYRILLIC = re.compile("[а-яё]+")
SHORTEST, LONGEST = 3, 40  # letters of a word that has forms


@lru_cache(4096)
def forms_of(typed: str, language: str) -> tuple[str, ...]:
    """Return the word, and then its forms in the language and in English, which most people read.

    A word in Cyrillic letters has its Russian forms.
    """
    word = typed.lower()
    if not (word.isalpha() and SHORTEST <= len(word) <= LONGEST):
        return (typed,)
    languages = ["ru"] if CYRILLIC.fullmatch(word) else ["en", NORWEGIAN.get(language, language)]
    found = (form for code in languages if code in ENDINGS for form in _forms_in(code, word))
    return tuple(dict.fromkeys((word, *found)))


def _forms_in(language: str, word: str) -> list[str]:
    from Stemmer import Stemmer

    stem = Stemmer("dutch_porter" if language == "nl" else language, 0).stemWord
    endings = ["", *ENDINGS[language].split()]
    roots = {word.removesuffix(ending) for ending in endings}
    if language in ("en", "nl"):  # a last consonant may be doubled: ban, banned
        roots |= {root[:-1] if root[-1:] == root[-2:-1] else root + root[-1:] for root in roots}
    forms = {root + ending for root in roots for ending in endings}
    return sorted(form for form in forms if len(form) >= SHORTEST and stem(form) == stem(word))
