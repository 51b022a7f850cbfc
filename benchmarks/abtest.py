"""Simulated live tests, each read daily for four weeks: how often does the report claim an effect?

Readers return at rates of their own, and click at rates of their own. One robot clicks all that it is sent.
With --database, each reader's share of reworded headlines is that which the service really gives one of its
readers, from their own history and from their stand-in's. None of this says whether the method helps.
"""

import argparse
import asyncio
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from scipy import special
from tqdm import tqdm

from benchmarks.harness import report
from perducer_core.serving.feed.abtest import ARMS, PERSONAL, RANDOM
from perducer_core.serving.feed.analysis import ALPHA, POWER, analyse
from perducer_core.serving.feed.articles import IS_HIGHLIGHT
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.options import Options
from perducer_core.serving.feed.schema import READERS, VARIANTS

DAYS, LIFT = 28, 0.1
ROBOT = 200  # articles a day


class World(NamedTuple):
    readers: int = 9000  # who might come, in all three arms
    clicks: float = 1.0  # the personal arm's click rate, over the others'
    visits: float = 1.0  # the same for its readers' visits
    variants: float = 1.0  # a reworded headline's click rate, over its title's
    # [kinds of reader, 2]: their shares in `random` and `personal`
    reworded: np.ndarray = np.full((1, 2), 0.2)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks abtest", description=__doc__)
    parser.add_argument("--tests", type=int, default=1000, help="of each kind")
    parser.add_argument("--model", type=Path, metavar="DIR")
    parser.add_argument(
        "--database", metavar="URL", help="whose articles are ready; stand-ins are drawn in it"
    )
    options = parser.parse_args(arguments)
    world, tests, figures = World(), options.tests, {}
    if options.database:
        world = world._replace(reworded=reworded_shares(options.model, options.database))
        figures = dict(
            zip(("random_reworded", "personal_reworded"), world.reworded.mean(0).tolist(), strict=True)
        )
    needed = single_look(world)
    report(
        "abtest",
        tests=tests,
        **figures,
        no_effect=claims(world, tests),
        worse_variants=claims(world._replace(variants=0.9), tests, among=[1]),
        more_visits_called_worse=claims(world._replace(clicks=0.92, visits=1.25), tests, verdicts={"lower"}),
        single_look_readers=needed,
        rise_found=found(world, tests, readers=3 * needed, effect=LIFT),
        fall_found=found(world, tests, readers=3 * needed, effect=-LIFT),
    )


def found(world: World, tests: int, *, readers: int, effect: float) -> int:
    """The number of tests that find an effect planted in the personal arm."""
    planted = world._replace(readers=readers, clicks=1 + effect)
    return claims(planted, tests, among=[0], verdicts={"higher" if effect > 0 else "lower"})


def claims(world: World, tests: int, *, among: Any = range(3), verdicts: Any = ("higher", "lower")) -> int:
    """The number of tests that, on any day, give one of these verdicts on one of these comparisons."""
    return sum(
        any(
            found["differences"][each]["verdict"] in verdicts
            for found in looks(world, seed)
            for each in among
        )
        for seed in tqdm(range(tests), desc="tests", delay=2, leave=False)
    )


def looks(world: World, seed: int) -> Iterator[dict[str, Any]]:
    """Each day's report."""
    for day, (arms, counts, first) in enumerate(days(world, seed, robot=ROBOT), 1):
        came = counts[:, 0] > 0
        by_arm = {arm: counts[came & (arms == number)] for number, arm in enumerate(ARMS)}
        yield analyse(by_arm, lift=LIFT, ages=day - first[came])


def days(world: World, seed: int, *, robot: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each reader's arm, their articles shown, clicked and reworded so far, and when they first came."""
    random, size = np.random.default_rng(seed), world.readers
    arms = random.integers(3, size=size)
    is_personal = arms == ARMS.index(PERSONAL)
    # For each day. The median reader comes weekly.
    visits = random.lognormal(-2, 1, size) * np.where(is_personal, world.visits, 1)
    rates = random.beta(2, 18, size) * np.where(is_personal, world.clicks, 1)  # 10%, give or take 6.5 points
    shares = np.pad(random.choice(world.reworded, size), [(0, 0), (1, 0)])[np.arange(size), arms]
    counts, first = np.zeros((size, 3), int), np.full(size, math.inf)
    for day in range(DAYS):
        shown = 10 * random.poisson(visits)
        reworded = random.binomial(shown, shares)
        clicked = random.binomial(shown - reworded, rates) + random.binomial(reworded, rates * world.variants)
        if robot:
            shown[0] = clicked[0] = robot
        counts += np.column_stack([shown, clicked, reworded])
        first = np.where(shown, np.minimum(first, day + random.random(size)), first)
        yield arms, counts, first


def single_look(world: World) -> int:
    """The readers with whom one plain comparison of rates on the last day has 80% power, with no robot."""
    *_, (_, counts, _) = days(world._replace(readers=200_000), seed=0, robot=0)
    shown, clicked, _ = counts.T
    spread = (clicked - clicked.sum() / shown.sum() * shown).std() / clicked.mean()  # by the delta method
    return math.ceil(len(ARMS) * 2 * (special.ndtri([1 - ALPHA / 2, POWER]).sum() * spread / LIFT) ** 2)


def reworded_shares(model: Path, url: str) -> np.ndarray:
    """[readers, 2], over the 20 newest articles that have a variant."""
    from perducer_core.serving.feed.pages import Pages  # Only this needs torch.
    from perducer_core.serving.feed.personalizer import Personalizer

    personalizer = Personalizer(model, database := Database(url))
    with database.read() as connection:
        users = connection.scalars(sa.select(READERS.c.user_id).order_by(READERS.c.user_id)).all()
        usable = sa.select(VARIANTS.c.doc_id).where(
            VARIANTS.c.status.in_(["pending", "approved"]), ~IS_HIGHLIGHT
        )
        doc_ids = [*dict.fromkeys(connection.scalars(usable.order_by(VARIANTS.c.variant_id.desc())))][:20]
    feeds = [
        Pages(database, personalizer, Options(url, arm=arm, auto_approve=True)) for arm in (RANDOM, PERSONAL)
    ]

    async def share(feed: Pages, user_id: str) -> float:
        items = await feed.page(user_id, doc_ids)
        return sum(bool(each.variant_id) for each in items) / len(doc_ids)

    async def everyone() -> list[list[float]]:
        return [[await share(feed, each) for feed in feeds] for each in tqdm(users, desc="readers")]

    return np.array(asyncio.run(everyone()))
