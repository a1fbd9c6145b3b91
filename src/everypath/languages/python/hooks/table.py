"""Every hook, under the name by which instrumented code calls it."""

import builtins
import sys
from importlib import import_module
from pkgutil import walk_packages
from typing import Any

from everypath.languages.python import importing, inputs, memory, stdlib, sync, world
from everypath.languages.python.heap.flags import rebound, reentry
from everypath.languages.python.heap.kinds import class_adapters
from everypath.languages.python.hooks import calls
from everypath.languages.python.hooks.evaluation import keep_sources
from everypath.languages.python.importing import lazy
from everypath.languages.python.instrument.expressions import ARITHMETIC_NAMES, OPERATOR_NAMES
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.instrument.reaching import reaching
from everypath.languages.python.memory import (
    attributes,
    callbacks,
    deaths,
    declining,
    exceptions,
    import_statements,
    in_place,
    interpreter_records,
    items,
    iteration,
    matching,
    membership,
    operators,
    registry,
    results,
    set_order,
    special_methods,
    spin_loops,
    unpacking,
    variables,
)
from everypath.languages.python.runtime.asserts import UNNOTED
from everypath.languages.python.runtime.atomic import Atomic
from everypath.languages.python.runtime.seeds import watch_seeds
from everypath.languages.python.stdlib.asyncio_naps import napping
from everypath.languages.python.stdlib.asyncio_tasks import awaiting
from everypath.languages.python.sync.joining import joining
from everypath.languages.python.world import eval_breaker, randomness

# A file in one of these packages declares its models by being imported.
for _package in (memory, sync, world, stdlib, importing):
    for _module in walk_packages(_package.__path__, f"{_package.__name__}."):
        import_module(_module.name)

HOOKS: dict[str, Any] = {
    "read": attributes.read,
    "read_named": attributes.read_named,
    "write": attributes.write,
    "delete": attributes.delete,
    "update": attributes.update,
    "rebound": rebound,
    "read_global": variables.read_global,
    "read_name": variables.read_name,
    "read_cell": variables.read_cell,
    "read_cells": variables.read_cells,
    "global_variable": variables.Global,
    "named_variable": variables.Named,
    "cell_variable": variables.Cell,
    "assigning": variables.assigning,
    "binder": variables.binder,
    "deleting": variables.deleting,
    "exception": sys.exception,
    "importer": import_statements.importer,
    "import_from": import_statements.import_from,
    "import_each": import_statements.import_each,
    "import_all": import_statements.import_all,
    "is_lazy": lazy.is_lazy,
    "declared_lazy": lazy.declared,
    "resolve": lazy.resolve,
    "item": items.item,
    "update_item": items.update_item,
    "test": operators.test,
    "look": operators.look,
    "chained": operators.chained,
    "merged": operators.merged,
    "list": list,
    "tuple": tuple,
    "set": set,
    "keywords": operators.keywords,
    "look_deeply": operators.look_deeply,
    "subject": matching.Subject,
    "case": matching.case,
    "spread": operators.spread,
    "spread_later": unpacking.spread_later,
    "handed_out": iteration.handed_out,
    "operand": in_place.operand,
    "addend": in_place.addend,
    "threshold": randomness.threshold,
    "joining": joining,
    "array": operators.array,
    "rows": operators.rows,
    "changing_array": in_place.changing_array,
    "type": type,
    "int": int,
    "float": float,
    "identical": operators.identical,
    "field": operators.field,
    "concatenate": operators.concatenate,
    **{name: operators.binary(name) for name in OPERATOR_NAMES},
    **{name: operators.arithmetic(name) for name in ARITHMETIC_NAMES},
    "contains": membership.contains,
    "iterate": iteration.iterate,
    "iterate_result": iteration.iterate_result,
    "unpack": unpacking.unpack,
    "unpack_each": unpacking.unpack_each,
    "delegate": iteration.delegate,
    "delegate_result": iteration.delegate_result,
    "member": set_order.member,
    "seen_at_import": set_order.seen_at_import,
    "call": calls.call,
    "call_to_make_class": calls.call_to_make_class,
    "context": calls.context,
    "reentry": reentry,
    "enter": callbacks.enter,
    "resumed": callbacks.resumed,
    "open_calls": callbacks.open_calls,
    "leave": callbacks.leave,
    "returning": results.RETURNING,
    "giving": results.YIELDING,
    "too_deep_to_leave": callbacks.too_deep_to_leave,
    "raising": exceptions.raising,
    "iterate_async": interpreter_records.iterate_async,
    "making_class": interpreter_records.making_class,
    "exits": callbacks.EXITS,
    "returned": inputs.returned,
    "plain": inputs.plain,
    **spin_loops.HOOKS,
    **eval_breaker.HOOKS,
    "awaiting": awaiting,
    "napping": napping,
    "noted": UNNOTED,
    "unbound": NameError,
    "atomic": Atomic,
    "reached": reaching.lately.add,
    "mortal": deaths.begin_generator,
    "running": declining.gives_way,
    "declined": declining.DECLINED,
    "model": registry.of_python_function,
}


def install_hooks() -> None:
    vars(builtins).update({f"@{name}": hook for name, hook in HOOKS.items()})
    keep_sources()
    watch_seeds()
    instrumenter.modelled = registry.table
    class_adapters[:] = [special_methods.hook_members]
