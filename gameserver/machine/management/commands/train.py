from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from gameserver.jobs.database import prepare_database
from gameserver.machine import actions, lessons, staging, training
from gameserver.machine.models import TrainedModel
from gameserver.questions.models import THICK, THIN
from vision.classifiers import DEFAULT, NAMES


class Command(BaseCommand):
    help = "Vet the library, train on it, and report the figures on held-out patients."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--classifier",
            choices=NAMES,
            default=DEFAULT,
            metavar="NAME",
            help="for thin films: default, or paper for the 2012 paper's baseline; "
            "the one named is put in use",
        )

    def handle(self, *, classifier: str, **options: Any) -> None:
        prepare_database()
        real = [each for each in (THIN, THICK) if lessons.library(each, drawn=False).exists()]
        if has_stages := staging.can_propose(None):
            self.stderr.write("Stages need no training: their examples are in use.", style_func=str)
        if not real and not lessons.library(drawn=True).exists():
            if has_stages:
                return
            raise CommandError("The library is empty. Run load_library PATH, or load_library nlm.")
        if not real:
            self.stderr.write(
                "The library has only drawn cells: this model will read no real ones."
            )
        models = [self._train(each, classifier, drawn=not real) for each in real or [THIN]]
        if not all(models):
            raise CommandError("Training takes at least two infected and two healthy cells.")

    def _train(self, question: str, classifier: str, *, drawn: bool) -> bool:
        self.stderr.write(f"Vetting the library of {question} films...", style_func=str)
        for notice in actions.vet_library(question):
            self.stderr.write(notice)
        self.stderr.write("Training...", style_func=str)
        name = classifier if question == THIN else None  # Only red cells have a choice.
        if model := training.train_library(name, question=question, drawn=drawn):
            self._report(model)
        return model is not None

    def _report(self, model: TrainedModel) -> None:
        if model.state == TrainedModel.State.ACTIVE:
            outcome = "is in use"
        else:
            outcome = "did worse than the model in use, which stays"
        split = "patient" if model.by_patient else "cell, for want of patients"
        self.stdout.write(f"Model {model.pk} ({model.classifier}) {outcome}.")
        self.stdout.write(
            f"{model.infected:,} infected and {model.healthy:,} healthy cells of "
            f"{model.patients:,} patients, doubtful labels included, held out by {split}:"
        )
        for measure in ("accuracy", "sensitivity", "specificity"):
            self.stdout.write(f"  {measure:<12} {model.figures[measure]:.2%}")
        self.stdout.write(f"  {'AUC':<12} {model.figures['auc']:.4f}")
        self.stdout.write(f"  {'log-loss':<12} {model.figures['log_loss']:.4f}")
