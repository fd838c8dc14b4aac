"""Rewrite a function so that it tells a Watcher of each value that it reads and makes."""

import ast
from collections.abc import Callable, Container, Iterator
from copy import copy
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from gradviz.checking.lines.running.listing import Listing
from gradviz.checking.lines.running.watch import Key, Spot, Watcher

READS = (ast.Name, ast.Attribute, ast.Subscript)
_ONLY_THE_SHAPE = {"shape", "size", "ndim", "dtype", "len", "zeros_like", "ones_like", "empty_like"}
_KEEPING = ("append", "appendleft", "insert")


class Hooks:
    """With `only`, nothing is watched: the Spots with those keys just take supplied values."""

    def __init__(
        self, listing: Listing, watcher: Watcher, tree: ast.FunctionDef, only: Container[Key] | None
    ) -> None:
        self.listing, self.watcher, self.scope, self.only = listing, watcher, tree, only

    def body(self) -> list[ast.stmt]:
        args = self.scope.args
        names = [each.arg for each in (*args.posonlyargs, *args.args, *args.kwonlyargs)]
        notes = [partial(self.watcher.note, self.scope, name) for name in names]
        start = [
            s for n, note in zip(names, notes, strict=True) for s in self._tell(note, _name(n))
        ]
        return [_placed(each, self.scope) for each in start] + self._block(self.scope.body, None)

    def _tell(self, hook: Callable[..., Any], *args: ast.expr) -> list[ast.stmt]:
        return [ast.Expr(self.listing.call(hook, *args))] if self.only is None else []

    def _block(self, block: list[ast.stmt], under: Key | None) -> list[ast.stmt]:
        pairs = ((new, old) for old in block for new in self._statement(old, under))
        return [new if new is old else _placed(new, old) for new, old in pairs]

    def _statement(self, old: ast.stmt, under: Key | None) -> list[ast.stmt]:
        place = (id(self.scope), old.lineno, old.col_offset)
        if self.only is not None and not hasattr(old, "body") and place not in self.only:
            return [old]
        self._old, self._place, self._under, self._count = old, place, under, count()
        new: Any = copy(old)
        if isinstance(old, (ast.Assign, ast.AugAssign, ast.AnnAssign)) and old.value:
            return self._assignment(new)
        if isinstance(old, ast.Expr) and isinstance(old.value, ast.Call):
            new.value = self._reads(old.value)
            if word(old.value.func) in _KEEPING:  # what a list is given is followed from here
                new.value.args[-1:] = [self._parts(last, "passed") for last in old.value.args[-1:]]
            finish = partial(self.watcher.finish_call, self._spot("updated", old.value, "call"))
            return [*self._tell(partial(self.watcher.begin_call, old)), new, *self._tell(finish)]
        if isinstance(old, ast.Return) and old.value:
            new.value = self._parts(old.value, "returned")
        elif isinstance(old, ast.FunctionDef):
            new.body = Hooks(self.listing, self.watcher, old, self.only).body()
        elif isinstance(old, (ast.If, ast.While, ast.For)):
            self._branch(new)
        elif isinstance(old, (ast.With, ast.Try)):
            new.body = self._block(old.body, under)
        return [new]

    def _branch(self, new: ast.If | ast.While | ast.For) -> None:
        field = "iter" if isinstance(new, ast.For) else "test"
        spot = self._spot("steer", getattr(new, field))
        if self.only is None:
            setattr(new, field, self._watched(spot, getattr(new, field)))
        start: list[ast.stmt] = []
        if not isinstance(new, ast.If):
            start = [_placed(ast.Expr(self.listing.call(self.watcher.keep_time)), new)]
        for leaf in _leaves(new.target) if isinstance(new, ast.For) else ():
            hook = partial(self.watcher.turn_of_loop, spot, ast.unparse(leaf))
            start += self._tell(hook, _loaded(leaf))
        new.body = start + self._block(new.body, spot.key)
        new.orelse = self._block(new.orelse, spot.key)

    def _assignment(self, new: Any) -> list[ast.stmt]:
        value, is_update = new.value, isinstance(new, ast.AugAssign)
        targets = new.targets if isinstance(new, ast.Assign) else [new.target]
        before = self._tell(partial(self.watcher.begin, self._old))
        after = [self._store(leaf, value) for target in targets for leaf in _leaves(target)]
        if is_update and self.only is None:
            before.append(ast.Expr(self._reads(_loaded(new.target))))
        is_whole = not is_update and isinstance(targets[0], (ast.Name, ast.Attribute))
        is_one = is_whole and not isinstance(value, (ast.Tuple, ast.List, ast.Dict))
        new.value = self._reads(value) if is_one else self._parts(value, "passed")
        if isinstance(new, ast.Assign):
            new.targets = [self._reads(target) for target in targets]
        return [*before, new, *after, *self._tell(self.watcher.finish)]

    def _store(self, leaf: ast.expr, value: ast.expr) -> ast.stmt:
        """`leaf = hook(leaf)`; but a part of an array stands for the whole array."""
        hook: Callable[..., Any] = self.watcher.store if self.only is None else self.watcher.supply
        is_update = isinstance(self._old, ast.AugAssign)
        spot = self._spot("updated" if is_update else "stored", value, ast.unparse(leaf))
        whole = ast.Assign([leaf], self.listing.call(partial(hook, spot), _loaded(leaf)))
        if not isinstance(leaf, ast.Subscript):
            return whole
        spot = self._spot("updated", value, ast.unparse(leaf.value))
        part = ast.Expr(self.listing.call(partial(hook, spot), leaf.value))
        if self.only is None and leaf not in getattr(self._old, "targets", [leaf]):
            hook = partial(self.watcher.store_part, spot)
            part = ast.Expr(self.listing.call(hook, _loaded(leaf), leaf.value))
        return ast.If(self.listing.call(_is_array, leaf.value), [part], [whole])

    def _spot(self, kind: Any, value: ast.expr, variable: str = "") -> Spot:
        key = (*self._place, variable or next(self._count))
        is_move = is_read(value) and kind != "updated"
        label = variable or ast.unparse(value)
        return Spot(key, self._old, self.scope, kind, label, is_move, self._under)

    def _parts(self, value: Any, kind: str) -> Any:
        """The value as a Spot, or each of its parts if it is a tuple, a list or a dict."""
        if isinstance(value, ast.Starred):
            return self._reads(value)
        if not isinstance(value, (ast.Tuple, ast.List, ast.Dict)):
            return self._watched(self._spot(kind, value), value)
        new, field = copy(value), "values" if isinstance(value, ast.Dict) else "elts"
        setattr(new, field, [self._parts(part, kind) for part in getattr(value, field)])
        return new

    def _watched(self, spot: Spot, value: ast.expr) -> ast.expr:
        call, watcher = self.listing.call, self.watcher
        if self.only is not None:
            return call(partial(watcher.supply, spot), self._reads(value))
        begin = call(partial(watcher.begin, spot.statement))
        return call(partial(watcher.end, spot), begin, self._reads(value))

    def _reads(self, node: Any, is_whole: bool = True) -> Any:
        """The expression with a hook on all it reads, and a Spot for each computed argument."""
        if isinstance(node, list):
            return [self._reads(part) for part in node]
        called = node.func if isinstance(node, ast.Call) else node
        if not isinstance(node, ast.AST) or word(called) in _ONLY_THE_SHAPE - {word(_bare(node))}:
            return node
        new: Any = copy(node)
        if isinstance(node, ast.Call):
            if isinstance(called, ast.Attribute):
                new.func = ast.Attribute(self._reads(called.value, False), called.attr, ast.Load())
            is_users = word(called) in self.listing.names
            new.args = [self._argument(each, is_users) for each in node.args]
            new.keywords = self._reads(node.keywords)
            return new
        for field, part in ast.iter_fields(node):
            is_container = field == "value" and isinstance(node, READS)
            setattr(new, field, self._reads(part, not is_container))
        if isinstance(node, READS) and isinstance(node.ctx, ast.Load) and self.only is None:
            hook = partial(self.watcher.load, self.scope, ast.unparse(node), is_whole)
            return self.listing.call(hook, new)
        return new

    def _argument(self, node: ast.expr, is_users: bool) -> Any:
        """A right value may be handed to the wrong one of the user's functions."""
        if is_users and isinstance(node, READS):
            return self._watched(self._spot("passed", node)._replace(is_argument=True), node)
        is_computed = isinstance(node, (ast.BinOp, ast.UnaryOp, ast.Call))
        return self._parts(node, "passed") if is_computed else self._reads(node)


def _placed(new: ast.stmt, old: ast.stmt) -> ast.stmt:
    """Every node needs a line. Trials are many, so a block that is only copied is not walked."""
    if isinstance(new, ast.For) and isinstance(old, ast.For) and new.iter is old.iter:
        return new
    return ast.fix_missing_locations(ast.copy_location(new, old))


def word(node: ast.AST | None) -> str:
    """The last word of `np.sum`, `x.T` or `len`."""
    return getattr(node, "attr", None) or getattr(node, "id", "")


def is_read(node: ast.expr) -> bool:
    """Is it no more than a variable, a part of one, or a copy?"""
    if isinstance(node, ast.Call) and word(node.func) == "copy":
        return all(map(is_read, node.args)) and is_read(node.func)
    if isinstance(node, ast.Tuple):
        return all(map(is_read, node.elts))
    return isinstance(node, READS)


def _bare(node: ast.AST) -> ast.Name | None:
    return node if isinstance(node, ast.Name) else None


def _leaves(target: ast.expr) -> Iterator[ast.expr]:
    if isinstance(target, (ast.Tuple, ast.List)):
        for part in target.elts:
            yield from _leaves(part)
    elif isinstance(target, READS):
        yield target


def _loaded(target: ast.expr) -> ast.expr:
    new: Any = copy(target)
    new.ctx = ast.Load()
    return new  # type: ignore[no-any-return]


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray)
