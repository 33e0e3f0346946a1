"""What the reader of one edition may see of each attribute."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fairpanel.panel import Disclosure
from fairpanel_plugin.report.disclosure.groups import Breakdown, breakdown
from fairpanel_plugin.report.disclosure.snapshots import Cohort
from fairpanel_plugin.report.study import Study


@dataclass(frozen=True)
class Reader:
    study: Study
    open: Collection[str]  # the attributes that are no secret from this reader
    cohort: Cohort  # for the others, like the next
    disclosure: Disclosure

    @classmethod
    def manager(cls, study: Study) -> "Reader":
        everyone = Cohort.of_everyone(study)
        return cls(study, study.all_attributes, everyone, Disclosure(everyone.voters, 1))

    @classmethod
    def member(cls, study: Study, cohort: Cohort) -> "Reader":
        return cls(study, study.settings.open, cohort, Disclosure(cohort.voters, study.min_group))

    def knows(self, attributes: Collection[str]) -> bool:
        return set(attributes) <= set(self.open)

    def divide(self, attributes: Sequence[str], *, ranked: bool = False) -> Breakdown | None:
        """The voters, or those who are ranked. None if this reader may not see them so.

        Who is in an open group is known, so its part in a secret one would tell of its members.
        """
        cohort, disclosure = self.cohort, self.disclosure
        if self.knows(attributes):
            cohort = Cohort.of_everyone(self.study)
            disclosure = Disclosure(cohort.voters, 1)
        elif set(attributes) & set(self.open):
            return None
        among = cohort.ranked if ranked else cohort.voters
        return breakdown(self.study, attributes, among, disclosure)
