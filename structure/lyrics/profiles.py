"""What a song is like apart from its words. Each profile is a bag of traits."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from math import log2

from structure.lyrics.verse import Verse, is_chinese

_IMAGERY = {
    "water": "水江河湖海波浪潮溪泉浦渡 water sea river stream wave flood tide shore",
    "boat": "舟船帆棹桨楫 ship boat sail mast oar deck",
    "mountain": "山岭峰峡崖谷梁沟坡塬 mountain hill rock glen valley moor",
    "sky": "天日月星云霞光 sun moon star sky cloud",
    "weather": "风雨雪霜露冰寒 wind rain snow frost storm cold",
    "spring": "春花桃李柳杨芳草兰 spring may flower rose lily blossom green",
    "autumn": "秋叶菊桂梧 autumn leaf leaves harvest",
    "lotus": "莲荷菱藕芙蓉",
    "wood": "林木树松柏竹枝 wood tree forest greenwood oak thorn bush",
    "bird": "鸟雁燕莺乌鹊凤鸳鸯鸡鹤飞 bird dove hawk raven nightingale swan cock",
    "horse": "马骑鞍鞭车驾 horse steed saddle ride rode spur",
    "herd": "牛羊田禾谷麦黍桑蚕 sheep cow corn plough field farm",
    "war": "兵军战剑刀弓箭旗将征 sword bow arrow battle fight spear army war",
    "frontier": "塞边关胡沙漠烽陇 border",
    "court": "王帝皇宫殿朝臣圣 king queen lord knight crown court castle",
    "rite": "神灵祀礼德福祭庙 god heaven church priest pray holy",
    "love": "郎妾欢情思恋妹哥侬 love kiss bride wed marry sweetheart",
    "chamber": "帐帘镜床枕闺罗衣袖 bed bower chamber gown silk",
    "grief": "愁泪悲哀怨泣恨哭 tear weep sorrow woe sigh mourn",
    "death": "死坟墓骨魂 death dead grave blood ghost die",
    "feast": "酒杯醉宴歌舞琴弦 wine ale drink feast dance harp sing",
    "journey": "别归客远路乡行 road home far farewell journey",
    "night": "夜灯烛梦暮 night dream candle midnight",
    "kin": "父母兄弟儿女娘 father mother brother sister son daughter",
}
_IMAGE_OF = {
    word: image for image, words in _IMAGERY.items() for word in re.findall(r"[a-z]+|\w", words)
}


def imagery(verse: Verse) -> list[str]:
    return [_IMAGE_OF[word] for line in verse for word in line if word in _IMAGE_OF]


def refrain(verse: Verse) -> list[str]:
    """The words that come back, and after how many lines."""
    traits, seen = [], dict[tuple[str, ...], int]()
    for number, line in enumerate(verse):
        for pair in dict.fromkeys(pairwise(line)):
            if pair in seen:
                traits += [" ".join(pair), f"after {min(number - seen[pair], 12)}"]
            seen[pair] = number
    return traits


def line_form(verse: Verse) -> list[str]:
    lengths = [min(len(line), 14) for line in verse]
    usual = Counter(lengths).most_common(1)[0][0] if lengths else 0
    size = log2(len(verse) + 1e-9)
    whole = [f"{usual} by {round(size * fineness)}/{fineness}" for fineness in (1, 2, 6)]
    return [*whole, *dict.fromkeys(f"{a} then {b}" for a, b in pairwise(lengths))]


@cache
def _ending(word: str) -> str:
    """In modern Mandarin, or as it is spelled: neither is quite how the singer rhymed."""
    if not is_chinese(word):
        return (re.findall("[aeiouy]+[^aeiouy]*e?$", word) or [word])[0]
    from pypinyin import Style, lazy_pinyin

    return re.sub("^[iuv](?=[aeo])", "", lazy_pinyin(word, Style.FINALS)[0])


def rhyme(verse: Verse) -> list[str]:
    """The sounds and words that end lines, where the next line or the one after answers them."""
    endings = [_ending(line[-1]) for line in verse]
    return [
        trait
        for number, ending in enumerate(endings)
        if ending in endings[max(0, number - 2) : number] + endings[number + 1 : number + 3]
        for trait in (f"-{ending}", verse[number][-1])
    ]


PROFILES: dict[str, Callable[[Verse], list[str]]] = {
    "imagery": imagery,
    "refrain": refrain,
    "line form": line_form,
    "rhyme": rhyme,
}
