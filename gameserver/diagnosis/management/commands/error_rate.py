import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from fusion import planning, tables
from fusion.error_rates import MAP_RULES, error_rate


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
        parser.add_argument("--json", action="store_true", help="print JSON alone")

    def handle(self, *args: Any, **options: Any) -> None:
        prior, target = options["prior"], options["target"]
        try:
            players = tables.read_voters(options["players"])
            result: dict[str, Any] = {"players": len(players), "prior": prior}
            result |= {rule: asdict(error_rate(players, prior, rule)) for rule in MAP_RULES}
            size = min(len(players), planning.MAX_CROWD)
            result["calibrated"] = {"error": planning.calibrated_error(players, size, prior)}
            if target is not None:
                result["plan"] = {
                    "target": target,
                    **asdict(planning.plan(players, prior, target)),
                    "best_listed": asdict(planning.fewest_voters(players, prior, target)),
                }
        except ValueError as error:
            raise CommandError(error) from error
        self.stdout.write(json.dumps(result, indent=2) if options["json"] else _describe(result))


def _describe(result: dict[str, Any]) -> str:
    lines = [
        f"Players: {result['players']:,}. Prior: {result['prior']:g}.",
        "",
        f"{'Rule':<12}{'Error':<14}Hoeffding bound",
        *(f"{r.upper():<12}{result[r]['error']:<14.6g}{result[r]['bound']:.6g}" for r in MAP_RULES),
        "",
        "These assume independent players. With errors as correlated as is usual among people,",
        f"expect about {result['calibrated']['error']:.2g}.",
    ]
    if plan := result.get("plan"):
        lines += [
            "",
            f"Smallest crowd for an error of {plan['target']:g}, drawn from players like these:",
            *(f"{rule.upper():<12}{_size(plan[rule])}" for rule in MAP_RULES),
            f"{'Calibrated':<12}{_size(plan['calibrated'])}",
            "",
            f"With these estimates, {plan['winner'].upper()} is the better of NMAP and AMAP.",
            f"Taking the listed players themselves, best first: {_size(plan['best_listed'])}",
        ]
    return "\n".join(lines)


def _size(size: dict[str, Any]) -> str:
    if size["voters"] is None:
        return f"out of reach (at best {size['error']:.3g})"
    return f"{size['voters']} (error {size['error']:.3g})"
