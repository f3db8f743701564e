from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from gameserver.accounts.access import SignedIn, open_to, user_of
from gameserver.game import access
from gameserver.game.models import Period
from gameserver.game.players import player_of, skill_of
from gameserver.game.rewards import leaderboard, summary
from gameserver.game.rewards.chart import chart_of
from gameserver.game.rewards.profile import profile_of
from gameserver.game.rewards.progress import progress_of
from gameserver.game.teams.queries import teams_of
from gameserver.questions.models import THIN


@open_to(SignedIn)
@require_safe
def leaderboard_page(request: HttpRequest, *, of_teams: bool = False) -> HttpResponse:
    try:
        period = Period(request.GET.get("period", Period.WEEK))
    except ValueError:
        raise Http404 from None
    user = user_of(request)
    if of_teams:
        places, you = leaderboard.top_teams(period), None
        own = {team.pk for team in teams_of(user)}
    else:
        places, you = leaderboard.top_players(period), leaderboard.place_of(player_of(user), period)
        own = {user.pk}
    is_listed = any(place.id in own for place in places)
    gaps = [place.points - you.points for place in places] if you and is_listed else []
    context = {
        "of_teams": of_teams,
        "period": period,
        "periods": {Period.DAY: _("Today"), Period.WEEK: _("This week"), Period.ALL: _("All time")},
        "places": places,
        "own": own,
        "you": you,
        "is_listed": is_listed,
        "gap": min((gap for gap in gaps if gap > 0), default=None),
    }
    return render(request, "game/leaderboard.html", context)


@open_to(SignedIn)
@require_safe
def profile_page(request: HttpRequest) -> HttpResponse:
    profile = profile_of(skill_of(user_of(request)))
    progress = profile.progress
    context = {
        "profile": profile,
        "progress": progress,
        "into_level": max(progress.points - progress.level_points, 0),
        "level_length": progress.next_level_points - progress.level_points,
        "chart": chart_of(profile.history),
    }
    return render(request, "game/profile.html", context)


@open_to(SignedIn)
@require_safe
def summary_page(request: HttpRequest, slug: str = THIN) -> HttpResponse:
    user = user_of(request)
    question = get_object_or_404(access.questions_for(user), pk=slug)
    skill = skill_of(user, slug)
    context = {
        "question": question,
        "spell": summary.latest_spell(skill),
        "progress": progress_of(skill.player),
        "misses": summary.retired_misses(skill),
        "slides_at": access.slides_waiting_for(user),
    }
    return render(request, "game/summary.html", context)
