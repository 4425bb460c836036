"""Saved states that tests make up or change. Only devices write real ones."""

import numpy as np

from edgefourier.model import identity
from edgefourier.model.parts import CORE, POOL, REGIMES, TEACH
from edgefourier.runtime.twin.envelope import write_records


def encode_state(state, model):
    *head, penalties, trackers, live, parts = vars(state).values()
    records = []
    if (sums := parts.get(TEACH.name)) is not None:
        body = bytes([len(model.schema.classes), len(sums)]) + sums.astype(">u4").tobytes()
        records.append((TEACH.tag, model.teaching.space.fingerprint, body))
    if (learnt := parts.get(REGIMES.name)) is not None:
        records.append((REGIMES.tag, model.regimes.scales.fingerprint, learnt.body))
    if (pool := parts.get(POOL.name)) is not None:
        places = [
            [one.penalty, one.age, one.idle, one.worth, one.parent, *np.ravel(one.weights)]
            for one in pool.places.values()
        ]
        records.append((POOL.tag, identity(model), _words([pool.trust, pool.leader], *places)))
    return write_records([*records, (CORE, identity(model), _words(head, penalties, *trackers, *live))])


def _words(*rows):
    return np.array([word for row in rows for word in row], ">i2").tobytes()
