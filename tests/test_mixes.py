"""Each method against `snapshot`, under random mixes of tables, settings and commands. `--mixes` picks the seeds."""

import random

from tests.conftest import only
from tests.mixes.story import Story, tell
from tests.mixes.tables import EntitySet, SqlTable

STEPS = 10


@only("sqlite", "postgres", "mysql", "mariadb")
def test_the_methods_of_a_database_agree(project, db, mix_seed):
    dice = random.Random(f"{db.kind} {mix_seed}")
    Story(project, SqlTable(db, dice, tell), dice).play(STEPS)


def test_delta_links_agree_with_a_snapshot(project, mix_seed):
    dice = random.Random(mix_seed)
    entities = EntitySet(dice, tell)
    with entities.service.running():
        Story(project, entities, dice).play(STEPS)
