"""The tea-train command. Each subcommand imports its own heavy libraries."""

from tea_shoot_detector.cli.errors import PlainErrors
from tea_shoot_training.cli.data import data
from tea_shoot_training.cli.fit import distill, fit, fit_picker
from tea_shoot_training.cli.models import explain, export, prune
from tea_shoot_training.cli.run import run
from tea_shoot_training.cli.simulate import simulate

main = PlainErrors(
    commands=[data, fit, fit_picker, prune, distill, export, explain, simulate, run],
    help="Train, export and simulate for tea_shoot_detector.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
