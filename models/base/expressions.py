"""Trees of and, or and not. Queries are made of them, and so is what the search index is asked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import dataclass_transform

LONGEST_WORD = 500  # characters; PostgreSQL refuses a word of 2 KB


@dataclass_transform(frozen_default=True)
class Expression:
    """Each kind is a frozen dataclass, so a tree can be compared and hashed."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)


class AllOf(Expression):
    parts: tuple[Expression, ...]


class AnyOf(Expression):
    parts: tuple[Expression, ...]


class Not(Expression):
    part: Expression


class Phrase(Expression):
    """Words of the search index, in a row. They hold no ASCII punctuation."""

    words: str
    is_prefix: bool = False  # of the last word


def conjuncts(tree: Expression) -> tuple[Expression, ...]:
    return tree.parts if isinstance(tree, AllOf) else (tree,)


def all_of(*parts: Expression) -> Expression:
    flat = tuple(dict.fromkeys(term for part in parts for term in conjuncts(part)))
    return flat[0] if len(flat) == 1 else AllOf(flat)


def any_of(*parts: Expression) -> Expression:
    unique = tuple(dict.fromkeys(parts))
    return unique[0] if len(unique) == 1 else AnyOf(unique)


def negated(tree: Expression) -> Expression:
    return tree.part if isinstance(tree, Not) else Not(tree)


def _signed(tree: Expression, is_negated: bool = False) -> Iterator[tuple[Expression, bool]]:
    """Yield each leaf, and whether it stands under an odd number of `Not`s."""
    match tree:
        case AllOf(parts) | AnyOf(parts):
            for part in parts:
                yield from _signed(part, is_negated)
        case Not(part):
            yield from _signed(part, not is_negated)
        case _:
            yield tree, is_negated


def leaves(tree: Expression) -> Iterator[Expression]:
    return (leaf for leaf, _ in _signed(tree))


def has_words_in_a_row(tree: Expression) -> bool:
    """Whether an index has to compare positions to answer the tree, which is far slower."""
    return any(isinstance(leaf, Phrase) and " " in leaf.words for leaf in leaves(tree))


def has_prefix(tree: Expression) -> bool:
    return any(isinstance(leaf, Phrase) and leaf.is_prefix for leaf in leaves(tree))


def included(tree: Expression) -> Iterator[Expression]:
    """The leaves that count toward a match."""
    return (leaf for leaf, is_negated in _signed(tree) if not is_negated)


def excluded(tree: Expression) -> Iterator[Expression]:
    """The leaves that can only count against a match."""
    return (leaf for leaf, is_negated in _signed(tree) if is_negated)


def with_leaves(tree: Expression, replace: Callable[[Expression], Expression]) -> Expression:
    match tree:
        case AllOf(parts):
            return all_of(*(with_leaves(part, replace) for part in parts))
        case AnyOf(parts):
            return any_of(*(with_leaves(part, replace) for part in parts))
        case Not(part):
            return negated(with_leaves(part, replace))
    return replace(tree)


def by_subtraction(tree: Expression) -> Expression:
    """The same, with `Not` only at the root, or among the last parts of an `AllOf`.

    An index can take what one word finds from what another does, but cannot list what a word
    does not find.
    """
    if isinstance(tree, Not):
        return negated(by_subtraction(tree.part))
    if not isinstance(tree, AllOf | AnyOf):
        return tree
    parts = [by_subtraction(part) for part in tree.parts]
    wanted = [part for part in parts if not isinstance(part, Not)]
    unwanted = [part.part for part in parts if isinstance(part, Not)]
    if isinstance(tree, AllOf):
        return AllOf((*wanted, *map(Not, unwanted))) if wanted else Not(any_of(*unwanted))
    return Not(AllOf((*unwanted, *map(Not, wanted)))) if unwanted else any_of(*wanted)


def spelt(
    tree: Expression, phrase: Callable[[Phrase], str], both: str, either: str, without: str
) -> str:
    """A tree from `by_subtraction`, with no `Not` at its root, in an index's own syntax."""

    def spell(node: Expression) -> str:
        match node:
            case AllOf(parts):
                wanted = both.join(spell(part) for part in parts if not isinstance(part, Not))
                unwanted = either.join(spell(part.part) for part in parts if isinstance(part, Not))
                return f"(({wanted}){without}({unwanted}))" if unwanted else f"({wanted})"
            case AnyOf(parts):
                return f"({either.join(map(spell, parts))})"
        assert isinstance(node, Phrase)
        return phrase(node)

    return spell(tree)
