"""The method in plain fractions, one row at a time. It shares no code with twd."""

from collections import Counter
from fractions import Fraction


def groups(rows):
    """Each key's class counts, in order of first appearance. A row is its values, then its class."""
    found = {}
    for *key, label in rows:
        found.setdefault(tuple(key), Counter())[label] += 1
    return found


def risks(counts, costs, actions):
    size = sum(counts.values())
    return {a: sum(Fraction(n, size) * costs[label][a] for label, n in counts.items()) for a in actions}


def choose(counts, costs, actions):
    """The least-risk action and whether it was tied. `actions` are in the order that breaks ties."""
    risk = risks(counts, costs, actions)
    best = [action for action in actions if risk[action] == min(risk.values())]
    return best[0], len(best) > 1


def statements(counts, costs, classes):
    """Zhou's answer for each class, and whether any was tied."""
    answers = [choose(counts, costs, [f"POS({k})", f"NEG({k})", f"BND({k})"]) for k in classes]
    return [action for action, _ in answers], any(tie for _, tie in answers)


def yao_as_zhou(inside, outside, classes):
    return {
        truth: {f"{word}({k})": (inside if k == truth else outside)[word] for k in classes for word in inside}
        for truth in classes
    }


def three_costs(rows, costs, actions, decide=None):
    """The mean cost on the rows, leaving each out, and of the best constant action."""
    decide = decide or (lambda counts: choose(counts, costs, actions)[0])
    by_key = groups(rows)
    whole = Counter(row[-1] for row in rows)
    constant = choose(whole, costs, actions)[0]
    totals = [0, 0, 0]
    for *key, label in rows:
        counts = by_key[tuple(key)]
        others = counts - Counter([label])
        for place, action in enumerate([decide(counts), decide(others or whole), constant]):
            totals[place] += costs[label][action]
    return [Fraction(total, len(rows)) for total in totals]
