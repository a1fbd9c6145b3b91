"""Objects that note everything that is done to them, so that a form can return the order."""


class Notes(list):
    def __call__(self, label, value=None):
        self.append(label)
        return value

    def spy(self, name, truth=True):
        return Spy(self, name, truth)


class Spy:
    def __init__(self, notes, name, truth):
        vars(self).update(notes=notes, name=name, truth=truth)

    def __repr__(self):
        return f"<{self.name}>"

    def __bool__(self):
        return self.notes(f"bool {self.name}", self.truth)

    def __hash__(self):
        return self.notes(f"hash {self.name}", len(self.name))

    def __iter__(self):
        return self.notes(f"iter {self.name}", iter("xy"))

    def __format__(self, spec):
        return self.notes(f"format {self.name} {spec}", self.name)

    def __getattr__(self, name):
        return self.notes(f"{self.name}.{name}", Spy(self.notes, name, self.truth))


def _noting(method):
    def note(self, *others, **keywords):
        self.notes.append(f"{method} {self.name} {others} {keywords}")
        return Spy(self.notes, f"{self.name}'", self.truth)

    return note


_ARITHMETIC = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor".split()
for _method in [
    *[prefix + name for name in _ARITHMETIC for prefix in ("", "r", "i")],
    *"neg pos invert lt le gt ge eq ne contains call enter exit".split(),
    *"getitem setitem delitem setattr delattr".split(),
]:
    setattr(Spy, f"__{_method}__", _noting(_method))


def attempts(*functions):
    """What each function returns or raises, with the line at which it raised."""
    results = []
    for function in functions:
        try:
            results.append(function())
        except Exception as error:
            line = error.__traceback__.tb_next and error.__traceback__.tb_next.tb_lineno
            results.append((error, line, error.__context__))
    return results
