"""The names of months and time zones."""

import unicodedata
from functools import lru_cache

# One language a line. The first in which a word begins just one name decides its month.
_LANGUAGES = """
january february march april may june july august september october november december
januar februar märz april mai juni juli august september oktober november dezember
jänner feber maerz april mai juni juli august september oktober november dezember
janvier février mars avril mai juin juillet août septembre octobre novembre décembre
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
januari februari maart april mei juni juli augustus september oktober november december
januari februari marts april maj juni juli augusti september oktober november desember
ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie
januari februari maret april mei juni juli agustus september oktober november desember
január február március április május június július augusztus szeptember október november december
stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia
ledna února března dubna května června července srpna září října listopadu prosince
ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık
январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь
января февраля марта апреля мая июня июля августа сентября октября ноября декабря
січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня
ιανουαρίου φεβρουαρίου μαρτίου απριλίου μαΐου ιουνίου ιουλίου αυγούστου σεπτεμβρίου οκτωβρίου \
νοεμβρίου δεκεμβρίου
tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta syyskuuta \
lokakuuta marraskuuta joulukuuta
януари февруари март април май юни юли август септември октомври ноември декември
يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر
ינואר פברואר מרץ אפריל מאי יוני יולי אוגוסט ספטמבר אוקטובר נובמבר דצמבר
gener febrer març abril maig juny juliol agost setembre octubre novembre desembre
styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad grudzień
leden únor březen duben květen červen červenec srpen září říjen listopad prosinec
januára februára marca apríla mája júna júla augusta septembra októbra novembra decembra
"""
_IRREGULAR = {"mrt": 3, "mrz": 3, "cerven": 6, "cvn": 6, "cvc": 7}
CHINESE_MONTHS = (*"一二三四五六七八九十", "十一", "十二")

# Where a name has several meanings, this is the commonest in feeds: CST is Chicago, IST is India.
_ZONES = {
    -10: "hst",
    -9: "akst",
    -8: "akdt pst",
    -7: "mst pdt",
    -6: "cst mdt",
    -5: "cdt cot est pet",
    -4: "ast clt edt vet",
    -3.5: "nst",
    -3: "adt art brt clst uyt",
    -2.5: "ndt",
    -2: "brst",
    1: "bst cet met mez wat west",
    2: "cat cest eet mest mesz sast",
    3: "eat eest idt msk trt мск",
    3.5: "irst",
    4: "gst msd",
    4.5: "irdt",
    5: "pkt",
    5.5: "ist",
    5.75: "npt",
    7: "ict wib",
    8: "awst hkt myt pht sgt wita",
    9: "jst kst wit",
    9.5: "acst",
    10: "aest",
    10.5: "acdt",
    11: "aedt",
    12: "nzst",
    13: "nzdt",
}
ZONE_HOURS = {name: hours for hours, names in _ZONES.items() for name in names.split()}
LONG_ZONES = {
    "central european": "ce",
    "eastern european": "ee",
    "australian eastern": "ae",
    **{name: name[0] for name in ("eastern", "central", "mountain", "pacific")},
    **{name: name[0] for name in ("british", "india", "japan")},
}


def _without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


_MONTHS = [_without_accents(language).split() for language in _LANGUAGES.strip().splitlines()]


@lru_cache(maxsize=1024)
def month_of(word: str) -> int | None:
    """The month that a lower-case word names, in full or by three letters or more."""
    word = _without_accents(word)
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    for names in _MONTHS if len(word) >= 3 else ():
        months = [number for number, name in enumerate(names, start=1) if name.startswith(word)]
        if len(months) == 1:
            return months[0]
    return None
