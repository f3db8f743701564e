import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from fusion import planning, tables
from fusion.error_rates import MAP_RULES, Voters, error_rate, monte_carlo_error


class Command(BaseCommand):
    help = "How often a crowd of players errs under MAP, NMAP and AMAP, and how many are needed."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "players",
            metavar="PLAYERS.csv",
            help="columns sensitivity, specificity, and optionally "
            "estimated_sensitivity, estimated_specificity",
        )
        parser.add_argument(
            "--prior", type=float, required=True, metavar="P", help="share of positives, as 0.02"
        )
        parser.add_argument(
            "--target", type=float, metavar="E", help="find the smallest crowd with this error"
        )
        parser.add_argument(
            "--simulate", type=int, metavar="N", help="check the errors on N random tasks a class"
        )
        parser.add_argument("--json", action="store_true", help="print JSON alone")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            players = tables.read_voters(options["players"], notify=self._notice)
            result = _assess(players, options["prior"], options["target"], options["simulate"])
        except ValueError as error:
            raise CommandError(error) from error
        self.stdout.write(json.dumps(result, indent=2) if options["json"] else _describe(result))

    def _notice(self, text: str) -> None:
        self.stderr.write(text, self.style.WARNING)


def _assess(
    players: Voters, prior: float, target: float | None, tasks: int | None
) -> dict[str, Any]:
    result: dict[str, Any] = {"players": len(players), "prior": prior}
    for rule in MAP_RULES:
        result[rule] = asdict(error_rate(players, prior, rule))
        if tasks is not None:
            error, deviation = monte_carlo_error(players, prior, rule, tasks=tasks)
            result[rule]["simulated"] = {"error": error, "standard_error": deviation}
    result["winner"] = planning.winner(result["nmap"]["error"], result["amap"]["error"])
    size = min(len(players), planning.MAX_CROWD)
    result["calibrated"] = {"error": planning.calibrated_error(players, size, prior)}
    if target is not None:
        result["plan"] = {
            "target": target,
            **asdict(planning.plan(players, prior, target)),
            "best_listed": asdict(planning.fewest_voters(players, prior, target)),
        }
    return result


def _describe(result: dict[str, Any]) -> str:
    lines = [
        f"Players: {result['players']:,}. Prior: {result['prior']:g}.",
        "",
        f"{'Rule':<12}{'Error':<14}Hoeffding bound",
        *(f"{rule.upper():<12}{_errors(result[rule])}" for rule in MAP_RULES),
        "",
        f"For these players, {result['winner'].upper()} is the better of NMAP and AMAP.",
        "The figures assume independent players. With errors as correlated as is usual among",
        f"people, expect about {result['calibrated']['error']:.2g}.",
    ]
    if plan := result.get("plan"):
        lines += [
            "",
            f"Smallest crowd for an error of {plan['target']:g}, drawn from players like these:",
            *(f"{rule.upper():<12}{_size(plan[rule])}" for rule in MAP_RULES),
            f"{'Calibrated':<12}{_size(plan['calibrated'])}",
            "",
            f"For such a crowd, {plan['winner'].upper()} is the better of NMAP and AMAP.",
            f"Taking the listed players themselves, best first: {_size(plan['best_listed'])}",
        ]
    return "\n".join(lines)


def _errors(rate: dict[str, Any]) -> str:
    text = f"{rate['error']:<14.6g}{rate['bound']:<14.6g}"
    if simulated := rate.get("simulated"):
        text += f"simulated: {simulated['error']:.4g} ± {simulated['standard_error']:.2g}"
    return text.rstrip()


def _size(size: dict[str, Any]) -> str:
    if size["voters"] is None:
        return f"out of reach (at best {size['error']:.3g})"
    return f"{size['voters']} (error {size['error']:.3g})"
