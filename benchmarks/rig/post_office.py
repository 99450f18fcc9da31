"""The soak's newsletters: a real IMAP server, a sender, and what each user has to end up with."""

import itertools
import time
from collections import Counter, defaultdict
from email.utils import formatdate

from benchmarks.rig.unruly import Timetable
from tests.support.mail import ADDRESS, Mailbox, letter
from tests.support.pages import PNG

ADDRESSES_EACH = 4
MOST_LETTERS = 250  # so that no user's are held back by the hourly limits
NOBODY = ADDRESS.replace("@", f"+{'0' * 24}@")


class PostOffice:
    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self.settings = mailbox.settings | {"mail_interval_seconds": 5}
        self.addresses: defaultdict[str, list[str]] = defaultdict(list)  # by user
        self.sent: defaultdict[str, set[str]] = defaultdict(set)  # subjects, by user
        self._for_nobody: set[str] = set()

    def send(self, timetable: Timetable, site: str) -> None:
        """Most letters are for one user. Some are for all, for nobody, or delivered twice."""
        for number in itertools.takewhile(lambda _: timetable.is_running, itertools.count()):
            users = list(self.addresses)
            users = users if number % 5 == 0 else [users[number % len(users)]]
            users = [] if number % 11 == 3 else users
            to = [self.addresses[user][number // 2 % ADDRESSES_EACH] for user in users] or [NOBODY]
            subject = f"Letter 0.{number}"
            links = "".join(f'<a href="{site}/leave?who={one}">Leave</a>' for one in to)
            html = f'<p>{subject}, for {" and ".join(to)}.</p><img src="cid:top">{links}'
            message = letter(", ".join(to), subject, html, None, {"top": PNG}, Date=formatdate())
            self._mailbox.put(*[bytes(message)] * (2 if number % 7 == 2 else 1))
            for sent in [self.sent[user] for user in users] or [self._for_nobody]:
                sent.add(subject)
            time.sleep(max(2, timetable.seconds / MOST_LETTERS))

    def waiting(self) -> int:
        """Count the letters that are still in the mailbox, though they are for a user."""
        return len(self._mailbox.held().keys() - self._for_nobody)

    def faults_of(self, user: str, letters: list[dict]) -> dict[str, int]:
        """`letters` are the user's, each with its `title` and `html`."""
        subjects = Counter(one["title"] for one in letters)
        others = (one for name, some in self.addresses.items() if name != user for one in some)
        secrets = [address.partition("+")[2].partition("@")[0] for address in others]
        return {
            "letters missing": len(self.sent[user] - subjects.keys()),
            "letters doubled": subjects.total() - len(subjects),
            "letters of others": len(subjects.keys() - self.sent[user]),
            "letters without their picture": sum("<img" not in one["html"] for one in letters),
            "addresses of others": sum(key in one["html"] for one in letters for key in secrets),
        }

    def faults(self) -> dict[str, int]:
        return {
            "letters left in the mailbox": self.waiting(),
            "strangers' letters removed": len(self._for_nobody - self._mailbox.held().keys()),
        }
