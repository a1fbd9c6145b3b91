"""Type parameters, the new f-strings, and inlined comprehensions."""

from tracing import Notes, attempts

T = "global"


def first[T: (int, str), *Rest, **Parameters](items: list[T]) -> T:
    return items[0], T, Rest, Parameters, (lambda: T)()


class Stack[T](list[T]):
    type Pair[U] = tuple[T, U]

    def parameter[__Private](self):
        return T, __Private, super().__len__()


def form_type_parameters():
    return first([1]), first.__type_params__, Stack[int]().parameter(), Stack.Pair.__value__, T


def form_lazy_aliases_and_bounds():
    notes = Notes()
    late = int

    type Alias = notes("alias", late)

    def bounded[T: notes("bound", late)](default=notes("default")):
        nonlocal late
        late = bytes

    class Local[T: late]:
        def get(self):
            return T, late

    late = str
    before = Alias.__value__, bounded.__type_params__[0].__bound__
    bounded()
    return before, Local.__type_params__[0].__bound__, Local().get(), notes


def form_an_alias_that_is_a_cell():
    peek = lambda: Alias
    before = attempts(peek)
    type Alias = int
    return before, peek()


def form_nested_f_strings():
    table, width = {"key": ["a", "b"]}, 5
    # fmt: off
    return f"{"\n".join(table["key"])!r:>{f"{width + 3}"}} {
        width  # a comment
        * 2
    }"
    # fmt: on


def form_inlined_comprehensions():
    x, changing = "outer", 0
    peek = lambda: changing
    changing += 1
    names = [sorted(locals()) for x in "a"]
    return (
        names,
        x,
        [changing for changing in (5, 6)],
        peek(),
        attempts(lambda: [1 / y for y in [0]]),
    )


class Child(Stack):
    def sizes(self):
        return [super().__len__() for _ in "a"]


def form_super_in_a_comprehension():
    return Child("ab").sizes()


def form_functions_in_lazy_values():
    size = 1
    type Sized[T: (lambda: size)] = lambda: size

    size = 2
    return Sized.__value__(), Sized.__type_params__[0].__bound__()
