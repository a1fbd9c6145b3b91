"""What a machine needs to run a test besides its packages: files and environment variables."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from everypath.model.errors import TargetError
from everypath.system.secrets.known import known, masked_name
from everypath.workers.cluster.consent import Consent
from everypath.workers.cluster.needs import NotSentError
from everypath.workers.manifest import Manifest, quoted_names, travelling_variables
from everypath.workers.messages import Begin, Job

LARGEST_DATA_FILE = 1 << 24
_MAX_NAMED = 3  # files in an error, beyond which it names their folders
_PYTEST_SETTINGS = frozenset(
    ["pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"]
)


@dataclass(frozen=True, slots=True)
class Bundle:
    job: Job
    order: Begin
    files: dict[str, bytes]  # by absolute path


def load(job: Job, order: Begin, manifest: Manifest, send: tuple[str, ...] = ()) -> Bundle:
    """Besides what `send` names, only what the test's own sources import or name is taken."""
    consent = Consent(send, job.directory, job.target.path)
    sources = [os.path.normpath(os.path.join(job.directory, each)) for each in manifest.files]
    _refuse_any_kept(sources, consent, job.directory)
    files = {path: _read(path, job.directory) for path in (*sources, *consent.named_files())}
    if job.target.language == "java":
        _refuse_variables_of_java([files[path] for path in sources], consent)
    names: set[str] = set()
    data: set[str] = set()
    for path in sources:
        if path.endswith(".py"):
            quoted = quoted_names(files[path])
            names |= quoted
            data.update(_data_files(quoted, {os.path.dirname(path), job.directory}))
    if "pytest" in manifest.packages:
        above = Path(os.path.normpath(os.path.join(job.directory, job.target.path))).parents
        settings = (list(_data_files(_PYTEST_SETTINGS, {str(folder)})) for folder in above)
        data.update(next(filter(None, settings), ()))
    withheld = {path: path for path in data if consent.objection(path)}
    for path in data - withheld.keys():
        with suppress(OSError):
            if os.path.getsize(path) <= LARGEST_DATA_FILE:
                files[path] = Path(path).read_bytes()
    _refuse_a_secret_in(order.name, consent, [os.path.relpath(p, job.directory) for p in withheld])
    target = replace(job.target, import_path=job.target.import_path + manifest.roots)
    # A worker's own value for a name in the sources would make it another test.
    variables = dict.fromkeys(travelling_variables(names)) | consent.variables
    return Bundle(replace(job, target=target, variables=variables, withheld=withheld), order, files)


def is_in_place(bundle: Bundle) -> bool:
    """Whether this machine has the same files in the same places, as with a shared folder."""
    try:
        same = all(Path(path).read_bytes() == data for path, data in bundle.files.items())
    except OSError:
        return False
    has_the_rest = all(map(os.path.isfile, bundle.job.withheld or ()))
    return same and has_the_rest and os.path.isdir(bundle.job.directory)


def unload(bundle: Bundle, root: str) -> Job:
    """Write the files under a root, where relative paths between them still hold."""

    def moved(path: str) -> str:
        return root + os.path.normpath(path) if os.path.isabs(path) else path

    job, target = bundle.job, bundle.job.target
    os.makedirs(moved(job.directory), exist_ok=True)
    withheld = job.withheld or {}
    # An empty file stands for each that was not sent, or the test might quietly do without it.
    for path, data in (dict.fromkeys(withheld, b"") | bundle.files).items():
        copy = Path(moved(path))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)
    import_path = tuple(map(moved, target.import_path))
    target = replace(target, path=moved(target.path), import_path=import_path)
    withheld = {moved(path): path for path in withheld}
    return replace(job, target=target, directory=moved(job.directory), withheld=withheld)


def _refuse_any_kept(sources: list[str], consent: Consent, directory: str) -> None:
    if kept := [path for path in sources if consent.objection(path)]:
        first, *others = names = [os.path.relpath(path, directory) for path in kept]
        problem = f"it needs the file {first}, which {consent.objection(kept[0])} and is not sent."
        if len(others) >= _MAX_NAMED:
            names = sorted({os.path.dirname(name) or name for name in names})
        raise NotSentError(problem, names)


def _refuse_a_secret_in(test: str, consent: Consent, withheld: list[str]) -> None:
    """Workers are told the test's name, in which pytest has put its parameters."""
    for find in known.mask().find(test.partition("[")[2]) if masked_name(test) != test else ():
        names = {form.secret.name for form in find.forms}
        # One that we do not have was set by the import, perhaps from a file.
        sources = sorted(names & os.environ.keys()) or sorted(withheld)
        if sources and names.isdisjoint(consent.variables):
            raise NotSentError(f"a parameter holds {min(names)}, which is not sent.", sources)


def _refuse_variables_of_java(files: list[bytes], consent: Consent) -> None:
    """A JVM's look-ups are not seen, so a name counts if it is a string beside `getenv`."""
    readers = [data for data in files if b"getenv" in data]
    for name in travelling_variables(os.environ.keys() - consent.variables.keys()):
        text = os.fsencode(name)
        in_source, in_class = b'"%b"' % text, b"\1" + len(text).to_bytes(2) + text
        if any(in_source in data or in_class in data for data in readers):
            problem = f"it may read the environment variable {name}, which is not sent."
            raise NotSentError(problem, [name])


def _read(path: str, directory: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        relative = os.path.relpath(path, directory)
        raise TargetError(f"{relative} cannot be read: {error.strerror}.") from None


def _data_files(names: frozenset[str], folders: set[str]) -> Iterator[str]:
    for name in names:
        for folder in () if os.path.isabs(name) else folders:
            if os.path.isfile(path := os.path.normpath(os.path.join(folder, name))):
                yield path
