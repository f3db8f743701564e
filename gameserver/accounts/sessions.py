"""Django's own sessions and sign-in, with the two queries of every request prepared."""

from django.contrib.auth import backends
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from gameserver.accounts.models import User
from gameserver.sql.prepared import Prepared


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        for session in _session(self.session_key or ""):
            if session.expire_date > timezone.now():
                return session
        self._session_key = None
        return None


class Backend(backends.ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(iter(_active_user(user_id)), None)


@Prepared
def _session(key: str) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key)


@Prepared
def _active_user(pk: int) -> QuerySet[User]:
    return User.objects.filter(pk=pk, is_active=True)
