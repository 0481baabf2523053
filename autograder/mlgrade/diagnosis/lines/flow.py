"""Which statements a value was computed from, leaving out all that lies behind a right value."""

import ast
from collections import Counter
from collections.abc import Collection, Iterator

from mlgrade.diagnosis.lines.facts import Facts
from mlgrade.diagnosis.lines.listing import LOOPS, Spot, called, variable

_JUMPS = (ast.Break, ast.Continue)
_MUTATORS = ("append", "extend", "add", "update", "insert", "pop", "remove", "sort", "reverse")
# These only measure, convert or make room, and are seldom where an idea goes wrong.
_PLUMBING = {
    *("len", "range", "enumerate", "zip", "float", "int", "list", "tuple", "dict", "array", "copy"),
    *("asarray", "zeros", "empty", "zeros_like", "append", "items", "tolist", "item", "astype"),
}
_WORKING = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.IfExp, ast.AugAssign, ast.Slice)


class Flow:
    """Follows values back through assignments, loops and the student's own functions."""

    def __init__(self, facts: Facts, right: Collection[int]) -> None:
        """`right` has the numbers of the expressions whose values a correct solution has too."""
        self._facts, self._listing, self._right = facts, facts.listing, right
        self._statements = [s for s in facts.reached if isinstance(s.node, ast.stmt)]
        self._writes = {s: set(written(s.node)) for s in self._statements}

    def suspects(self, start: Spot) -> Counter[Spot]:
        """The statements that could have made this value wrong, each with how much work it does."""
        work: Counter[Spot] = Counter({start.statement: 0})
        for spot in self._walk([start], stop=self._right):
            value = self._listing.get(getattr(spot.node, "value", None))
            if does_work(spot) and not any(self._returns(called(spot.node))):
                work[spot.statement] += 1
            elif spot is spot.statement and not (value and value.number in self._right):
                work[spot] += 0
        return work

    def cleared(self) -> set[Spot]:
        """The statements that a right value was computed from, or that gave one."""
        right = [self._listing.spots[number] for number in self._right]
        starts = [spot for spot in right if variable(spot.node) or _is_assigned(spot)]
        behind = (s for s in self._walk(starts, stop=()) if isinstance(s.node, ast.stmt))
        return {*behind, *(spot.statement for spot in starts if _is_assigned(spot))}

    def _walk(self, starts: list[Spot], stop: Collection[int]) -> Iterator[Spot]:
        """All that these were computed from, but for what lies behind the expressions in `stop`."""
        pending, done = list(starts), set()
        around = {outer for start in starts for outer in start.ancestors()} if stop else set()
        for spot in pending:
            if spot in done or (spot.number in stop and spot not in starts):
                continue
            done.add(spot)
            counts = isinstance(spot.node, ast.For) and called(spot.node.iter) == "range"
            if counts and spot in around:  # it has run as often as ours
                continue
            yield spot
            if isinstance(node := spot.node, ast.stmt):
                pending += [s for s in spot.ancestors() if s.parent and s not in around]
                pending += self._jumps(spot)
            names = self._writes.get(spot, ()) if isinstance(node, ast.AugAssign) else ()
            for name in filter(None, (*names, variable(node))):
                pending += self._iterable(spot, name) or self._writers(spot, name)
            pending += (*self._parts(spot), *self._returns(called(node)))

    def _parts(self, spot: Spot) -> Iterator[Spot]:
        """Its own expressions, without the statements in its body."""
        pending = list(ast.iter_child_nodes(spot.node))
        for node in pending:
            part = self._listing.get(node)
            if isinstance(node, ast.comprehension):
                pending += ast.iter_child_nodes(node)
            elif part and not isinstance(node, ast.stmt):
                stored = isinstance(getattr(node, "ctx", None), ast.Store)
                if stored and isinstance(node, ast.Tuple):
                    pending += node.elts
                elif not (stored and variable(node)):
                    yield part

    def _iterable(self, read: Spot, name: str) -> list[Spot]:
        """What a variable runs over, if it is that of a comprehension."""
        for outer in read.ancestors():
            for loop in getattr(outer.node, "generators", ()):
                items = self._listing.get(loop.iter)
                if items and name in written(loop) and not items.holds(read):
                    return [items]
        return []

    def _writers(self, read: Spot, name: str) -> Iterator[Spot]:
        own = [
            s
            for s in self._statements
            if name in self._writes[s] and (s.function == read.function or "." in name)
        ]
        yield from (s for s in own if s.function != read.function)
        around = set(read.ancestors())
        for writer in reversed([s for s in own if s.function == read.function]):
            if writer.end <= read.start or (writer in around and isinstance(writer.node, ast.For)):
                yield writer
                if writer.parent in around and _replaces(writer.node, name):
                    break
        else:
            writer = None
            if "." not in name:  # a parameter, which is whatever the callers pass
                yield from self._arguments(read, name)
        loops = [
            s for s in around if isinstance(s.node, LOOPS) and not (writer and s.holds(writer))
        ]
        yield from (s for s in own if s.end > read.start and any(x.holds(s) for x in loops))

    def _jumps(self, statement: Spot) -> Iterator[Spot]:
        """Each `break` or `continue` that could pass over a statement."""
        loop = next((s for s in statement.ancestors() if isinstance(s.node, LOOPS)), None)
        for spot in self._statements if loop else ():
            if isinstance(spot.node, _JUMPS) and loop and loop.holds(spot):
                yield spot

    def _arguments(self, read: Spot, name: str) -> Iterator[Spot]:
        function = [*read.ancestors()][-1].node
        assert isinstance(function, ast.FunctionDef)
        names = [parameter.arg for parameter in function.args.args if parameter.arg != "self"]
        for spot in self._facts.reached if name in names else ():
            if isinstance(call := spot.node, ast.Call) and called(call) == function.name:
                given = dict(zip(names, call.args, strict=False))
                given |= {str(keyword.arg): keyword.value for keyword in call.keywords}
                yield from filter(None, [self._listing.get(given.get(name))])

    def _returns(self, name: str) -> Iterator[Spot]:
        for spot in self._statements if name else ():
            if isinstance(spot.node, ast.Return):
                inside = (s.node for s in spot.ancestors() if isinstance(s.node, ast.FunctionDef))
                yield from [spot] if next(inside).name == name else []


def does_work(spot: Spot) -> bool:
    """Whether it computes something, and does not just name, measure or convert a value."""
    if isinstance(spot.node, ast.Subscript):
        return ".shape[" not in spot.text
    return isinstance(spot.node, _WORKING + _JUMPS) or called(spot.node) not in {"", *_PLUMBING}


def _is_assigned(value: Spot) -> bool:
    statement = value.statement.node
    return isinstance(statement, ast.Assign) and statement.value is value.node


def _replaces(statement: ast.AST, name: str) -> bool:
    targets = getattr(statement, "targets", [])
    return any(variable(part) == name for t in targets for part in getattr(t, "elts", [t]))


def written(statement: ast.AST) -> Iterator[str]:
    """The variables that a statement sets, or changes in place."""
    targets = [*getattr(statement, "targets", ()), getattr(statement, "target", None)]
    if isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
        in_place = called(call) in _MUTATORS or called(call).endswith("_") or not call.args
        targets += [call.func] if in_place else [call.func, call.args[0]]
    for target in targets:
        if target and variable(target):
            yield variable(target)
        elif isinstance(target, ast.Tuple | ast.List):
            targets += target.elts
        elif target:
            targets.append(getattr(target, "value", None) or getattr(target, "func", None))
