"""Pairing and standings, over many tournaments with seeded results."""

import itertools
from collections import Counter
from random import Random

import pytest

from astragal.games.tournament.options import MOST_ROUNDS, rounds_to_meet_all
from astragal.games.tournament.standings import Pairing, Result, standings
from astragal.games.tournament.systems import Field


def by_chance(dice, seats):
    return dice.choice([[seats[0]], [seats[1]], [seats[0]], [seats[1]], []])


def by_strength(dice, seats):
    return [min(seats)]


def all_drawn(dice, seats):
    return []


def play(pair, entrants, rounds, decide=by_chance, seed=0, quitting=0.0):
    """The pairings, having checked that each round had every remaining entrant once."""
    dice, pairings, withdrawn = Random(seed), [], []
    for number in range(1, rounds + 1):
        if not (pairs := pair(Field(entrants, pairings, withdrawn))):
            break
        seats = sorted(seat for each in pairs for seat in each)
        assert len(seats) == len(set(seats)) and not set(seats) & set(withdrawn)
        assert pair is Field.knockout or len(seats) + len(withdrawn) == entrants
        for each in pairs:
            result = Result(each, "bye") if len(each) == 1 else Result(decide(dice, each), "played")
            pairings.append(Pairing(number, each, None, result))
        withdrawn += [seat for seat in seats if dice.random() < quitting]
    return pairings


def meetings(pairings):
    return Counter(frozenset(pairing.seats) for pairing in pairings)


def seat_leads(pairings):
    """How much oftener each entrant had the first seat than the second."""
    leads = Counter()
    for pairing in pairings:
        if len(pairing.seats) == 2:
            leads.update(dict(zip(pairing.seats, (1, -1), strict=True)))
    return [abs(lead) for lead in leads.values()]


@pytest.mark.parametrize("entrants", [2, 3, 5, 8, 13, 33, 64])
def test_a_knockout_has_byes_for_the_top_seeds_and_keeps_them_apart(entrants):
    rounds = (entrants - 1).bit_length()
    pairings = play(Field.knockout, entrants, rounds, by_strength)
    byes = [(pairing.round, *pairing.seats) for pairing in pairings if len(pairing.seats) == 1]
    assert sorted(byes) == [(1, seat) for seat in range(2**rounds - entrants)]
    assert len(pairings) - len(byes) == entrants - 1
    ranks = {row.seat: row.rank for row in standings(entrants, pairings, (), knockout=True)}
    assert [ranks[seat] for seat in range(entrants)] == [
        1,
        2,
        3,
        3,
        *[5] * 4,
        *[9] * 8,
        *[17] * 16,
        *[33] * 32,
    ][:entrants]


def test_a_knockout_of_draws_goes_to_the_lowest_seat():
    pairings = play(Field.knockout, 6, 3, all_drawn)
    assert [row.seat for row in standings(6, pairings, (), knockout=True)][:2] == [0, 1]


def test_nobody_plays_on_in_a_knockout_after_a_loss():
    for seed in range(40):
        out = set()
        for pairing in play(Field.knockout, 21, 5, seed=seed, quitting=0.1):
            assert not out & set(pairing.seats)
            out |= set(pairing.seats) - set(pairing.result.winners or pairing.seats)


@pytest.mark.parametrize("entrants", range(2, 17))
def test_a_round_robin_has_everyone_meet_once_with_seats_shared_evenly(entrants):
    pairings = play(Field.round_robin, entrants, rounds_to_meet_all(entrants))
    byes = [(seat,) for seat in range(entrants) if entrants % 2]
    assert meetings(pairings) == Counter(map(frozenset, [*itertools.combinations(range(entrants), 2), *byes]))
    assert max(seat_leads(pairings)) == 1 - entrants % 2


def swiss(rounds):
    return lambda field: field.swiss(rounds)


@pytest.mark.parametrize("decide", [by_chance, by_strength, all_drawn])
def test_a_swiss_never_repeats_a_pairing_or_a_bye_however_many_rounds_it_has(decide):
    for entrants in (*range(2, 19), 29, 30, 63, 64):
        most = min(rounds_to_meet_all(entrants), MOST_ROUNDS)
        half = min((entrants + 1) // 2, most)
        for rounds, seed in itertools.product(
            {half, min(half + 1, most), most}, range(1 + 5 * (entrants < 13))
        ):
            pairings = play(swiss(rounds), entrants, rounds, decide, seed)
            assert len(pairings) == rounds * ((entrants + 1) // 2)
            assert set(meetings(pairings).values()) == {1}
            assert max(seat_leads(pairings)) <= 3


def test_a_swiss_repeats_no_match_whoever_withdraws():
    for seed in range(200):
        entrants, rounds = 6 + seed % 9, 3 + seed % 3
        pairings = play(swiss(rounds), entrants, rounds, seed=seed, quitting=0.15)
        assert all(times == 1 for seats, times in meetings(pairings).items() if len(seats) == 2)


def test_a_swiss_pairs_equal_points_and_finds_the_strongest():
    pairings = play(swiss(6), 64, 6, by_strength)
    rows = standings(64, pairings, ())
    assert (rows[0].seat, rows[0].points, rows[1].rank) == (0, 6, 2)
    for start in range(32, 192, 32):
        points = {row.seat: row.points for row in standings(64, pairings[:start], ())}
        gaps = [abs(points[each.seats[0]] - points[each.seats[1]]) for each in pairings[start : start + 32]]
        assert max(gaps) <= 1 and gaps.count(0) >= 28


def test_points_and_buchholz():
    pairings = [
        Pairing(1, [0, 1], "a", Result([0], "home")),
        Pairing(1, [2, 3], "b", Result([], "agreed")),
        Pairing(1, [4], None, Result([4], "bye")),
        Pairing(2, [4, 0], "c", Result([], "no_show")),
        Pairing(2, [1, 2], "d", Result([1, 2], "tie")),
        Pairing(2, [3], None, Result([3], "bye")),
        Pairing(3, [0, 3], "e"),
    ]
    rows = [(row.seat, row.points, row.buchholz, row.rank) for row in standings(5, pairings, ())]
    assert rows == [(3, 1.5, 1, 1), (2, 1, 2, 2), (0, 1, 1.5, 3), (4, 1, 1, 4), (1, 0.5, 2, 5)]
    assert [row.seat for row in standings(5, pairings, [3])] == [2, 0, 4, 1, 3]
