"""Train the network of the level `master` on an exact table. docs/bots.md has the method.

python -m solver.distil finkel finkel.npy

It takes about a minute of one core, and saves the network as it goes.
"""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from rich.console import Console
from rich.progress import track

from astragal.games.ur.bots.lookahead import Choices, Floats, Lookahead
from astragal.games.ur.bots.network import FEATURES, Network, network_file
from astragal.rules.ur import RuleSet
from astragal.rules.ur._core import engine
from solver.options import load_table, output_path, rules_and_table
from solver.table import Table

WIDTHS = (FEATURES, 128, 96, 48, 1)
THROWS_A_BATCH = 512
BATCHES_A_PLY = 32
"""So many sets of games take turns, or each batch would be much like the last."""
RIVALRY = 4
"""What an error counts for beyond itself, as far as the other moves of its throw do not share it."""
RATE = 0.003
WARM_UP = 100
STEPS_A_CHECKPOINT = 1000

Lesson = tuple[Choices, Floats]
"""The moves of some throws, and the mover's exact chance after each."""


def lessons(table: Table, random: np.random.Generator) -> Iterator[Lesson]:
    """From endless games. Most make a few random moves, which a search also meets, and some make many."""
    exact, core = Lookahead(table.rules, table.chances), engine(table.rules)
    count = THROWS_A_BATCH * BATCHES_A_PLY
    forces = np.full((2, count), core.start)
    carelessness = 0.03 + random.random(count) ** 6

    def play(games: slice) -> Lesson:
        throwers, others = forces[:, games]
        choices = exact.choices(throwers, others, random.choice(exact.rolls, len(others), p=exact.odds))
        worths = choices.for_mover(table.chances(choices.throwers, choices.others))
        sizes = np.diff(choices.firsts, append=len(worths))
        careless = (random.random(len(sizes)) < carelessness[games]).repeat(sizes)
        liking = np.where(careless, random.random(len(worths)), worths)
        liked = np.flatnonzero(liking == np.maximum.reduceat(liking, choices.firsts).repeat(sizes))
        played = liked[liked.searchsorted(choices.firsts)]
        after = np.array([choices.throwers[played], choices.others[played]])
        forces[:, games] = np.where(after[1] == core.won, core.start, after)
        return choices, worths

    # The games begin one after another, so that a batch has some at every stage.
    for begun in range(1, count, count // 256):
        play(slice(begun))
    for batch in itertools.cycle(range(BATCHES_A_PLY)):
        yield play(slice(batch, None, BATCHES_A_PLY))


def gradients(network: Network, lesson: Lesson) -> tuple[list[Floats], float]:
    """Of each layer, for the squared errors. Also the chance that the network gives away on a throw."""
    choices, exact = lesson
    *inputs, output = network.activations(choices.throwers, choices.others)
    chances = output[:, 0]
    worths, sizes = choices.for_mover(chances), np.diff(choices.firsts, append=len(exact))
    errors = worths - exact
    errors += RIVALRY * (errors - (np.add.reduceat(errors, choices.firsts) / sizes).repeat(sizes))
    slopes = (np.where(choices.again, errors, -errors) * chances * (1 - chances))[:, None]
    found: list[Floats] = []
    for layer, given in zip(reversed(network.layers), reversed(inputs), strict=True):
        found.append(np.vstack([given.T @ slopes, np.ones(len(slopes), np.float32) @ slopes]))
        if given is not inputs[0]:
            slopes = np.dot(slopes, layer[:-1].T)
            slopes *= given > 0

    chosen = worths == np.maximum.reduceat(worths, choices.firsts).repeat(sizes)
    best, got = (np.maximum.reduceat(each, choices.firsts) for each in (exact, exact * chosen))
    return found[::-1], float(np.mean(best - got))


class Soap:
    """The optimiser of one layer: Adam, along the principal axes of the gradients' rows and columns.

    See Vyas and others, "SOAP: Improving and Stabilizing Shampoo using Adam" (2024).
    """

    def __init__(self, layer: Floats) -> None:
        self._layer = layer
        self._mean, self._square = np.zeros_like(layer), np.zeros_like(layer)
        self._spreads = [np.zeros((size, size), np.float32) for size in layer.shape]
        self._axes: list[Floats] = []
        self._steps = 0

    def step(self, gradient: Floats, rate: float) -> None:
        for spread, side in zip(self._spreads, (gradient, gradient.T), strict=True):
            spread += 0.01 * (side @ side.T - spread)
        if self._steps % 40 == 0 or self._steps < 10:
            self._axes = [np.linalg.eigh(spread).eigenvectors for spread in self._spreads]
        self._steps += 1
        left, right = self._axes
        self._mean += 0.05 * (gradient - self._mean)
        self._square += max(0.01, 1 / self._steps) * ((left.T @ gradient @ right) ** 2 - self._square)
        self._layer -= rate * (
            left @ (left.T @ self._mean @ right / (np.sqrt(self._square) + 1e-8)) @ right.T
        )


def untrained(rules: RuleSet, random: np.random.Generator) -> Network:
    shapes = [(inputs + 1, outputs) for inputs, outputs in itertools.pairwise(WIDTHS)]
    return Network(rules, [random.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes])


def train(network: Network, table: Table, steps: int, random: np.random.Generator) -> Iterator[float]:
    """Changes `network` in place. After each step it yields the chance given away on a throw."""
    optimisers = [Soap(layer) for layer in network.layers]
    for step, lesson in zip(range(steps), lessons(table, random), strict=False):
        slopes, given_away = gradients(network, lesson)
        for optimiser, gradient in zip(optimisers, slopes, strict=True):
            optimiser.step(gradient, RATE * min((step + 1) / WARM_UP, 1 - step / steps))
        yield given_away


@click.command(help=__doc__)
@rules_and_table
@click.option("--steps", type=click.IntRange(min=1), default=8000, show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--output", type=output_path, metavar="FILE", help="[default: the one that ships]")
@click.option("--resume", is_flag=True, help="Start from the network in the output. Give a new seed too.")
def main(rules: str, path: Path, steps: int, seed: int, output: Path | None, resume: bool) -> None:
    exact, random, console = load_table(rules, path), np.random.default_rng(seed), Console(stderr=True)
    output = output or network_file(exact.rules)
    if resume and not output.exists():
        raise click.ClickException(f"there is no network to resume at {output}")
    network = Network.load(exact.rules, output) if resume else untrained(exact.rules, random)
    losses = []
    for loss in track(train(network, exact, steps, random), "Training", total=steps, console=console):
        losses.append(loss)
        if len(losses) % STEPS_A_CHECKPOINT == 0 or len(losses) == steps:
            with click.open_file(output, "wb", atomic=True) as file:
                np.savez(file, *network.layers)
            recent = np.mean(losses[-STEPS_A_CHECKPOINT:])
            console.print(f"Step {len(losses):,}: with no search, it gives away {recent:.4%} a throw.")
    click.echo(f"Wrote {output} after {time.process_time():.0f} s of CPU.")


if __name__ == "__main__":
    main()
