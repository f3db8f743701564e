"""Django's own sessions and sign-in, with the two queries of every request written out."""

from django.contrib.auth import backends
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from gameserver.accounts.models import User
from gameserver.sql.statements import Select

_live_session = Select(Session, "WHERE session_key = :key AND expire_date > :now", "session_data")
_active_user = Select(User, "WHERE id = :id AND is_active")


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        for session in _live_session(key=self.session_key, now=timezone.now()):
            return session
        self._session_key = None
        return None


class Backend(backends.ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(iter(_active_user(id=user_id)), None)
