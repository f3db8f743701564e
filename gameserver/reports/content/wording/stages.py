"""The stages that reviewers set, and the asexual count that follows from them."""

from django.utils.translation import gettext as _

from gameserver.reports.content.results import Result, Stages
from gameserver.reports.content.wording.numbers import count, figures_of
from gameserver.stages.models import Stage


def stages_seen(stages: Stages | None) -> str:
    """Such as "Asexual forms: 5 (ring 4, schizont 1). Gametocytes: 2. Not staged: 1."."""
    if stages is None:
        return ""
    forms = ", ".join(
        f"{stage.label.lower()} {count(number)}"
        for stage, number in stages.counts.items()
        if number and stage != Stage.GAMETOCYTE
    )
    values = {
        "asexual": count(stages.asexual) + (forms and f" ({forms})"),
        "gametocytes": count(stages.gametocytes),
        "unstaged": count(stages.unstaged),
    }
    sentences = [
        _("Asexual forms: %(asexual)s. Gametocytes: %(gametocytes)s."),
        stages.unstaged and _("Not staged: %(unstaged)s."),
    ]
    return " ".join(sentence % values for sentence in sentences if sentence)


def asexual_count(result: Result) -> str:
    if (stages := result.stages) is None:
        return ""
    if stages.percent_high is None:
        sentence = _("Asexual parasitemia is at least %(percent_low)s, or %(per_ul_low)s/µL.")
        sentence = sentence if stages.asexual else ""
    elif stages.percent is None:
        sentence = _(
            "Without those stages, asexual parasitemia is only known to lie between "
            "%(percent_low)s and %(percent_high)s (%(per_ul_low)s to %(per_ul_high)s/µL)."
        )
    elif not stages.asexual:
        sentence = _(
            "No asexual form was seen, but their parasitemia could still be up to "
            "%(percent_high)s, or %(per_ul_high)s/µL."
        )
    else:
        sentence = _(
            "Asexual parasitemia is %(percent)s (95%% interval %(percent_low)s to "
            "%(percent_high)s), or about %(per_ul)s/µL."
        )
        if stages.unconfirmed:
            sentence += " " + _(
                "Infected cells estimated but not seen: %(unconfirmed)s. The figure takes them to "
                "be like the staged ones, and the interval allows for any stage."
            )
    return sentence % (figures_of(stages, result) | {"unconfirmed": count(stages.unconfirmed)})


def staging(result: Result) -> str:
    """All that is said of one film's stages."""
    if result.stages is None:
        return ""
    sentences = [_("Stages set by a reviewer."), stages_seen(result.stages), asexual_count(result)]
    return " ".join(filter(None, sentences))
