"""Words to practise reading on: those that scores print, and made-up ones of like letters."""

from collections.abc import Callable

from graphomr.training.synthetic.chance import Random, one_of
from graphomr.training.synthetic.lettering import syllable

_CYRILLIC_WORDS = """
соната сонатина этюд прелюдия фуга вальс мазурка марш романс песня песнь танец сказка пьеса
вариации концерт ноктюрн скерцо менуэт полька колыбельная элегия баллада сюита хор ария тема часть
народная русская украинская детский альбом времена года утро вечер осень зима весна музыка слова
обработка переложение редакция перевод соч для фортепиано скрипка альт виолончель флейта гобой
кларнет фагот валторна труба голос сопрано тенор бас гитара баян умеренно медленно быстро скоро
очень спокойно весело оживлённо подвижно певуче нежно широко замедляя припев конец не спеша
чайковский глинка рахманинов мусоргский бородин скрябин прокофьев шостакович римский-корсаков
моцарт бетховен шопен бах и в на с я ты мы как что где мой моя меня тебя сердце ночь день любовь
душа поле господи помилуй
""".split()
_LATIN_WORDS = """
allegro andante moderato con moto molto poco più meno mosso tempo cresc dim rit dolce sempre legato
marcato cantabile espressivo pedale sonata concerto menuetto trio coda fine opus violin horn piano
the and you my me when come name home many open next man run up you're am im mit und nun nur mein
zum um herz nacht amen cum tu non mon une nous pour que a o e ex pax top hot beat home come A B C E
Am Em Cm Bm Bb Eb A7 E7 C7 Cmaj7 Ab I II III IV V X XI pp mp mf sf
""".split()
_CONSONANTS = (*"ннттссррввллккммддпгзбчйхжшцщф", "ст", "пр", "сл", "зд", "ль", "нь", "съ")
_VOWELS = "оооооееееааааиииуууяяыыюэё"
_OF_OTHER_LANGUAGES = "ііїєґўјљњћџђ"
_CASES: tuple[Callable[[str], str], ...] = (str.upper, str.title, str, str, str)
_PUNCTUATION = ("", "", "", "", "", "", ".", ".", ",", "-", "!", "?", ":", ";", ")")


def some_words(random: Random) -> list[str]:
    """Mostly in one script and one case."""
    is_cyrillic, case = random.random() < 0.6, one_of(_CASES, random)
    words = []
    for _ in range(6):
        is_cyrillic ^= random.random() < 0.06
        word = case(_cyrillic(random) if is_cyrillic else _latin(random))
        if random.random() < 0.1:
            word = one_of((word[0].upper() + ".", str(random.integers(200)), f"({word}"), random)
        words.append(word + one_of(_PUNCTUATION, random))
    return words


def _cyrillic(random: Random) -> str:
    if random.random() < 0.25:
        return one_of(_CYRILLIC_WORDS, random)
    kinds = (_CONSONANTS, _VOWELS) * 4
    letters = [one_of(kind, random) for kind in kinds[random.integers(2) : random.integers(2, 9)]]
    if random.random() < 0.1:
        letters[random.integers(len(letters))] = one_of(_OF_OTHER_LANGUAGES, random)
    return "".join(letters)


def _latin(random: Random) -> str:
    if random.random() < 0.4:
        return one_of(_LATIN_WORDS, random)
    return "".join(syllable(random).strip(",.!") for _ in range(random.integers(1, 4))).lower()
