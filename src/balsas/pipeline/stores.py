"""Opening a gallery or an archive, and making it when there is first something to keep."""

import logging
import os
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from balsas.core.errors import UsageError
from balsas.core.method import Compute
from balsas.core.parallel import count_threads
from balsas.formats.files import PathLike
from balsas.formats.npz import read_npz
from balsas.methods.registry import BUILT_IN, make_recipe
from balsas.migration.stores import upgrade_store
from balsas.migration.systems import current_system
from balsas.pipeline.systems import Settings, asked_of, naming_remedies, open_system
from balsas.store.database import Database, Kind, Transaction
from balsas.store.search import Finder
from balsas.store.voiceprints import Voiceprints
from balsas.system.routed import Routed, has_vectors
from balsas.system.storage import system_bytes

Options = ParamSpec("Options")
Answer = TypeVar("Answer")
AnyStore = TypeVar("AnyStore", bound="Store")


class Store:
    """The base of `Gallery` and `Archive`: a file of voiceprints that carries its own system."""

    kind: Kind
    starts_quickly = False  # in 32 bits, where this process analyses few recordings itself

    def __init__(
        self,
        path: PathLike,
        *,
        method: str | None = None,
        system: PathLike | None = None,
        settings: Settings | None = None,
        exact: bool = False,
        threads: int | None = None,
    ) -> None:
        """Name the file, which is opened on first use and made when there is something to keep.

        `method`, `system` and `settings` choose a new file's system. An existing file must have the
        one that they name.

        Args:
            path: The file, which need not exist yet.
            method: A name from `list_methods`; `neural` by default.
            system: A system file made by `train`, in place of the shipped one.
            settings: Changes to the method's settings, by name.
            exact: Use 32-bit arithmetic throughout.
            threads: The cores to use; all by default.
        """
        self.path, self.is_exact = Path(path), exact
        self.compute = Compute(count_threads(threads), exact or self.starts_quickly)
        self.database = Database(self.path, self.kind, upgrade_store)
        self.voiceprints = Voiceprints(self.database, self.compute)
        self.finder = Finder(self.voiceprints)
        self._asked = method, system, settings
        self._is_as_asked = not any(self._asked)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    @property
    def system(self) -> Routed:
        """The system stored in the file, loaded on first use."""
        if not self._is_as_asked:
            self.check_asked(self.header(), self.path)
            self._is_as_asked = True
        with naming_remedies(f"make a new {self.kind.name} with --method {BUILT_IN}"):
            return self.voiceprints.system

    def system_to_be(self) -> Routed:
        """Return the file's system, or else the one that the file will be made with."""
        if self.database.exists():
            return self.system
        if not os.access(self.path.parent, os.W_OK):
            raise self.database.error("unwritable", "cannot be made; is its folder there?")
        with naming_remedies():
            own = open_system(*self._asked, self.compute)
        router = None if has_vectors(own) else open_system(BUILT_IN, None, None, self.compute)
        return Routed.of(own, router)

    def make(self, system: Routed) -> None:
        """Create the file with `system`, unless it exists, as when another process was faster."""
        if not self.database.exists():
            parts = {"system": system.own, "router": system.router}
            self.voiceprints.create({role: system_bytes(one) for role, one in parts.items() if one})
        if not self.voiceprints.is_loaded:
            self.expect(system.fingerprint, "the one that another process just made it with")
            self.voiceprints.adopt(system)

    def check_systems(self, transaction: Transaction) -> None:
        """Check the database and its stored systems, and raise if either is damaged."""
        self.database.check(transaction)
        for archive in self.voiceprints.archives(transaction).values():
            read_npz(self.path, "system", archive)

    def header(self) -> Mapping[str, Any]:
        """Read the stored system's method, settings and fingerprint, without loading a network."""
        with self.database.reading() as transaction:
            archive = self.voiceprints.archives(transaction)["system"]
        return read_npz(self.path, "system", archive)[0]

    def expect(self, fingerprint: str, whose: str) -> None:
        """Raise UsageError unless the file's system has this fingerprint, described as `whose`."""
        if (header := self.header())["fingerprint"] != fingerprint:
            own = f"{header['method']} system {header['fingerprint']}"
            raise UsageError("method_mismatch", f"{self.path}: has the {own}, not {whose}")

    def check_asked(self, header: Mapping[str, Any], holder: Path) -> None:
        """Raise UsageError unless the system in `holder` is the one that the user named, if any."""
        method, system, settings = self._asked
        if system:
            named = read_npz(Path(system), "system", current_system(Path(system)))[0]
            if named["fingerprint"] != header["fingerprint"]:
                raise UsageError("method_mismatch", f"{holder}: was not made with {system}")
        recipe = make_recipe(header["method"], header["settings"])
        if asked_of(recipe, holder, method, settings) != recipe:
            raise UsageError("method_mismatch", f"{holder}: was made with other settings")


def announcing(
    command: Callable[Concatenate[AnyStore, Options], Answer],
) -> Callable[Concatenate[AnyStore, Options], Answer]:
    """Decorate a command to report any upgrade of the file, in its warnings or else in the log."""

    @wraps(command)
    def run(store: AnyStore, /, *arguments: Options.args, **options: Options.kwargs) -> Answer:
        answer = None
        try:
            answer = command(store, *arguments, **options)
            return answer
        finally:
            tell_notices(store, getattr(answer, "warnings", None))

    return run


def tell_notices(store: Store, warnings: list[str] | None = None) -> None:
    tell = logging.getLogger("balsas").warning if warnings is None else warnings.append
    for notice in store.database.take_notices():
        tell(notice)
