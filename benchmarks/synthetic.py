"""Fills the graph that the settings name with generated documents, the same ones on every run.

The proportions are those of 500 pages of the MSD Manual: 90 statements to a document, most of them
about its topic, 85 facts to 100 statements, and names whose frequency falls as a power of their
rank. The commonest, such as 发热 and 心力衰竭, are each in 1 to 2% of the statements.
"""

import hashlib
import random
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cache
from itertools import accumulate, count, islice

import click

from graph import queries
from graph.model import Document, Mention, Source, Statement
from graph.store import Store
from graph.writing import write
from kg_builder.settings import load_settings, open_store

Held = tuple[Source, Document]

COLLECTIONS = {"手册": 70, "指南": 25, "教材": 4, "共识": 1}  # and their shares
PREDICATES = {  # with the type of the object, and the share of the statements
    "临床表现": ("症状", 250),
    "相关（导致）": ("疾病", 155),
    "药物治疗": ("药物", 135),
    "病因": ("社会学", 72),
    "病理分型": ("疾病", 60),
    "实验室检查": ("检查", 53),
    "辅助治疗": ("其他治疗", 43),
    "影像学检查": ("检查", 35),
    "发病部位": ("部位", 26),
    "手术治疗": ("手术治疗", 25),
    "并发症": ("疾病", 22),
    "鉴别诊断": ("疾病", 21),
    "同义词": ("疾病", 17),
    **dict.fromkeys(["多发群体", "多发地区", "发病率", "传播途径", "发病年龄"], ("流行病学", 5)),
    **dict.fromkeys(["发病性别倾向", "死亡率", "多发季节"], ("流行病学", 1)),
    **dict.fromkeys(["辅助检查", "组织学检查", "内窥镜检查", "筛查"], ("检查", 6)),
    **dict.fromkeys(["高危因素", "发病机制", "病理生理", "病史", "遗传因素"], ("社会学", 4)),
    **dict.fromkeys(["预防", "阶段", "就诊科室"], ("其他", 5)),
    **dict.fromkeys(["放射治疗", "化疗"], ("其他治疗", 1)),
    **dict.fromkeys(["相关（转化）", "相关（症状）"], ("疾病", 1)),
    **dict.fromkeys(["转移部位", "外侵部位"], ("部位", 1)),
    **dict.fromkeys(["预后状况", "预后生存率"], ("预后", 1)),
}
_SYMMETRIC = {"同义词", "鉴别诊断"}
_WORDS = {  # of each type: its commonest names, and how the others end
    "疾病": (
        "心力衰竭 结核 糖尿病 高血压 肺炎 哮喘 痛风 贫血",
        "炎 癌 瘤 病 综合征 衰竭 梗死 结石",
    ),
    "症状": ("发热 疼痛 呕吐 出血 咳嗽 乏力 头痛 腹泻", "疼痛 肿胀 出血 麻木 积液 萎缩 痉挛 压痛"),
    "药物": ("抗生素 皮质类固醇 阿司匹林 胰岛素", "霉素 西林 沙星 单抗 替尼 洛尔 普利 胶囊"),
    "检查": ("磁共振成像 超声 血常规 心电图", "造影 活检 超声 镜检 培养 测定 扫描 试验"),
    "社会学": ("吸烟 肥胖 饮酒 外伤", "损伤 缺陷 暴露 突变 缺乏 受压"),
    "其他治疗": ("补液 吸氧 透析", "理疗 训练 照射 冷敷 固定 灌洗"),
    "手术治疗": ("手术切除 引流", "切除术 移植术 修补术 成形术 吻合术"),
    "部位": ("肺 肝 皮肤", "上段 下段 表面 深层 周围"),
    "流行病学": ("儿童 老年人 女性", "患者 高发区 易感者 携带者"),
    "其他": ("接种疫苗 早期", "防护 早期 晚期 门诊"),
    "预后": ("预后良好", "复发 缓解 恶化 痊愈"),
}
_SITES = """肺 肝 肾 胃 脑 心肌 胰腺 胆囊 结肠 食管 膀胱 甲状腺 关节 脊髓 皮肤 角膜 视网膜 鼻窦
    气管 胸膜 腹膜 子宫 卵巢 乳腺 前列腺 骨 肌腱 淋巴结 动脉 静脉 神经 垂体 脾 直肠 耳 舌"""
_COURSES = """急性 慢性 原发性 继发性 先天性 复发性 进行性 弥漫性 局限性 特发性 家族性 重症
    轻度 小儿 老年 妊娠期 术后 双侧 左侧 右侧 多发 非典型 隐匿性 暴发性"""
_CAUSES = """病毒性 细菌性 真菌性 缺血性 免疫性 药物性 中毒性 创伤性 过敏性 化脓性 坏死性
    阻塞性 代谢性 放射性 酒精性 结节性 囊性 硬化性 增生性 退行性"""
_PARTS = _SITES.split(), ["", *_COURSES.split()], ["", *_CAUSES.split()]
_CLAUSES = [
    "多数患者在起病后的数日至数周之内就诊，",
    "根据病史、体格检查以及病情的严重程度，",
    "在没有其他基础疾病的成年患者当中，",
    "已有多项随访时间较长的研究表明，",
]
_LEADS = {"affirmed": "包括", "negated": "不包括", "possible": "可能包括"}


@cache
def name(type_: str, rank: int) -> str:
    """Rank 0 is the commonest of its type."""
    commonest, endings = (words.split() for words in _WORDS[type_])
    if rank < len(commonest):
        return commonest[rank]
    rank, ending = divmod(rank, len(endings))
    parts = []
    for choices in _PARTS:
        rank, index = divmod(rank, len(choices))
        parts.append(choices[index])
    site, course, cause = parts
    return course + cause + site + endings[ending]


def _draw(dice: random.Random, type_: str) -> str:
    names, skew = (100_000, 3.2) if type_ == "疾病" else (40_000, 4)
    return name(type_, int(names * dice.random() ** skew))


def document(number: int, seed: int = 0) -> Held:
    dice = random.Random(f"{seed} {number}")
    topic, others = _draw(dice, "疾病"), [_draw(dice, "疾病") for _ in range(13)]
    text = f"{topic}（第{number + 1}篇）\n"
    heading = Mention(topic, topic, "疾病", 0, len(topic))
    shares = list(accumulate(share for _, share in PREDICATES.values()))
    statements: list[Statement] = []
    for predicate in dice.choices(list(PREDICATES), cum_weights=shares, k=dice.randint(5, 65)):
        (assertion,) = dice.choices(list(_LEADS), (975, 19, 6))
        start, subject, type_ = len(text), heading, PREDICATES[predicate][0]
        text += dice.choice(_CLAUSES)
        if dice.random() < 0.35:
            other = dice.choice(others)
            subject = Mention(other, other, "疾病", len(text), len(text) + len(other))
            text += other + "的"
        text += predicate + _LEADS[assertion]
        said = [s.object.name for s in statements if s.object.type == type_]
        objects = []
        for _ in range(dice.choice((1, 1, 2, 3, 6))):
            named = dice.choice(said) if said and dice.random() < 0.33 else _draw(dice, type_)
            objects.append(Mention(named, named, type_, len(text), len(text) + len(named)))
            text += named + "、"
        text = text[:-1] + "。"
        statements += [
            Statement(
                *(subject, predicate, object_, round(dice.uniform(0.22, 0.99), 3), assertion),
                *(start, len(text)),
                cue=_LEADS[assertion].removesuffix("包括"),
                section=f"{topic} > {predicate}",
                symmetric=predicate in _SYMMETRIC,
            )
            for object_ in objects
            if object_.entity != subject.entity
        ]
    id_ = hashlib.sha256(text.encode()).hexdigest()
    (collection,) = dice.choices(list(COLLECTIONS), list(COLLECTIONS.values()))
    file = f"/synthetic/{collection}/{seed}-{number}.md"
    source = Source(file, file, id_, collection=collection, date=str(dice.randint(2010, 2025)))
    return source, Document(id_, topic, text, "synthetic", "none", tuple(statements))


def documents(statements: int, seed: int = 0) -> Iterator[Held]:
    """Enough to have so many statements. Another seed gives others, on the same names."""
    for number in count():
        if statements <= 0:
            return
        yield (held := document(number, seed))
        statements -= len(held[1].statements)


def put(store: Store, held: Iterable[Held], batch: int) -> None:
    """Writes `batch` documents to a transaction."""
    store.declare(PREDICATES)
    remaining = iter(held)
    while some := list(islice(remaining, batch)):
        write(store, [source for source, _ in some], [document for _, document in some])


def fill(store: Store, statements: int, seed: int = 0) -> None:
    """Documents that the graph has already are left as they are."""
    put(store, documents(statements, seed), batch=100)


@click.command(help=__doc__)
@click.argument("statements", type=click.IntRange(1))
@click.option("--seed", default=0, show_default=True)
def main(statements: int, seed: int) -> None:
    began = time.perf_counter()
    with closing(open_store(load_settings())) as store:
        made = store.read(
            "MATCH (d:Document) WHERE d.version <> 'synthetic' RETURN d.id LIMIT 1", {}
        )
        if list(made):
            raise click.ClickException(f"{store.location} has real documents; set KG_DATA_DIR")
        fill(store, statements, seed)
        counts = queries.counts(store)
    click.echo(f"{counts} in {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    main()
