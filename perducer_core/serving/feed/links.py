"""A reader's signed link, which opens their page without the service's token."""

import hashlib
import secrets
from contextlib import suppress

import sqlalchemy as sa
from itsdangerous import BadData, URLSafeSerializer

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import LogSettings
from perducer_core.datasets.ids import is_nobody
from perducer_core.serving.feed import readers
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.requests import refuse_new_faulty_ids
from perducer_core.serving.feed.schema import READERS, VERSION

READ, GO = "/read/", "/go/"
"""The paths of a page, and of a click. They are signed apart, so a shared article gives no page away."""
ATOM = "/atom"


class Links:
    """Each names its reader by a random word, so deleting that word revokes it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        key = database.scalar(sa.select(VERSION.c.link_key))
        self._signer = URLSafeSerializer(key or "", signer_kwargs={"digest_method": hashlib.sha256})

    def give(self, user_id: str, address: str, logs: LogSettings) -> dict[str, str]:
        """Their page and its feed under the service's `address`. They stay the same until revoked."""
        refuse_new_faulty_ids(self._database, user_ids=[user_id])
        if is_nobody(user_id, logs):
            raise PerDucerError(
                f"{user_id!r} stands for nobody, and can have no page. Give a reader's own id."
            )
        link = secrets.token_urlsafe(12)
        new = self._database.insert(READERS).values(**readers.new_row(user_id), link=link)
        kept = {"link": sa.func.coalesce(READERS.c.link, new.excluded.link)}
        with self._database.write() as connection:
            given = new.on_conflict_do_update(index_elements=["user_id"], set_=kept).returning(READERS.c.link)
            page = address.rstrip("/") + self.path(READ, connection.execute(given).scalar_one())
        return {"page": page, "atom": page + ATOM}

    def revoke(self, user_id: str) -> bool:
        own = READERS.update().filter_by(user_id=user_id).where(READERS.c.link.is_not(None))
        return bool(self._database.change(own.values(link=None)))

    def path(self, kind: str, link: str, *more: str) -> str:
        return kind + self._signer.dumps([link, *more], salt=kind)

    def signed(self, path: str) -> list[str] | None:
        """What `path` was given, if this is one of its own. It asks nothing of the database."""
        for kind in (READ, GO):
            with suppress(BadData):
                if path.startswith(kind):
                    return self._signer.loads(path.removeprefix(kind).removesuffix(ATOM), salt=kind)
        return None

    def reader(self, link: str) -> str | None:
        return self._database.scalar(sa.select(READERS.c.user_id).filter_by(link=link))
