import everypath


def test_it(start: int):
    counter = [1 if start > 5 else 0]

    def bump():
        counter[0] += 1

    everypath.together(bump, bump, bump)
