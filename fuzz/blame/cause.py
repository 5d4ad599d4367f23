"""What findings are bucketed by."""

from typing import NamedTuple

BACKEND, EMULATOR, INTERPRETER = "backend", "emulator", "interpreter"
#: The oracles disagree in more than one way.
NO_MAJORITY = "no majority"


class Cause(NamedTuple):
    #: One of the above, or the name of another oracle.
    party: str
    stage: str = ""
    #: The rewrite, the selection rule, or what else tells this bug from others of its stage.
    rule: str = ""
    #: If there are any, these decide instead: pieces of the backend's source, or for another party
    #: the constructs of the program.
    suspects: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.party, self.stage, self.rule]))

    def is_same_bug(self, other: "Cause") -> bool:
        """Both are causes of reduced programs."""
        if (self.party, self.stage) != (other.party, other.stage):
            return False
        if not (self.suspects and other.suspects):
            return self.rule == other.rule
        if self.party == BACKEND:
            shared = len(self.suspects & other.suspects)
            return 2 * shared >= min(len(self.suspects), len(other.suspects))
        return self.suspects <= other.suspects or other.suspects <= self.suspects

    def narrowed_by(self, other: "Cause") -> "Cause":
        """What two findings of one bug have in common."""
        if self.party != BACKEND:
            return min(self, other, key=lambda each: len(each.suspects))
        return self._replace(suspects=self.suspects & other.suspects or self.suspects)

    def accounts_for(self, rough: "Cause") -> bool:
        """Whether this known bug is enough to explain a program that has not been reduced."""
        if (self.party, self.stage) != (rough.party, rough.stage):
            return False
        return self.suspects <= rough.suspects if self.suspects else self.rule == rough.rule
